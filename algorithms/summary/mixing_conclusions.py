"""The first screen of a mixing report and of a comparison's: three conclusions, and warnings."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..diagnostics import Diagnostic, Severity
from ..mixing.comparison_result import Comparison
from ..mixing.metrics import METRICS
from ..mixing.result import MixingResult
from .mixing_diagnostics import (
    EXIT_PEAK,
    RICH_FRACTION,
    SAMPLE_SIZE,
    UNMIXEDNESS_DEFINITION,
    ComparisonCode,
    MetricCode,
    MixingCode,
    describe_difference,
    describe_ranking,
    format_interval,
    join_truncated,
)
from .phrases import Conclusion, Synopsis, format_count

_INTERVALS = "± is a 95 % interval for the run's length, without the mesh's or the model's error."
_MIN_FUEL_FRACTION = -0.005  # a tenth of a usual stoichiometric fraction, as solver undershoot


def summarize_mixing(result: MixingResult) -> Synopsis:
    conclusions = []
    if result.headline and not result.lacks_fuel:
        conclusions += [_summarize_unmixedness(result), *_summarize_worst_region(result)]
    if result.streams.fuel is not None and result.streams.inlets:
        conclusions.append(_summarize_carrier(result))
    conclusions += _summarize_regions(result)
    count = len(result.left_out)
    snapshots = format_count(len(result.moments.times), "snapshot")
    excluded = f" ({count:,} more are left out, as a transient or as spoilt)" if count else ""
    basis = (
        f"{format_count(result.n_clusters, 'mixing region')}, from {snapshots} of "
        f"{format_count(result.n_live, 'location')}{excluded}. {_INTERVALS}"
    )
    severities = Severity.WARNING, Severity.CAVEAT
    warnings = [*result.select_run_diagnostics(*severities), *_check_undershoot(result)]
    warnings += [d for d in result.diagnostics if d.severity in severities and d not in warnings]
    return Synopsis(conclusions[:3], warnings, basis)


def _check_undershoot(result: MixingResult) -> Iterator[Diagnostic]:
    if (fuel := result.fuel_moments) and (minimum := np.nanmin(fuel[0])) < _MIN_FUEL_FRACTION:
        yield MixingCode.NEGATIVE_FUEL.create(minimum=minimum)


def _summarize_unmixedness(result: MixingResult) -> Conclusion:
    """Lead with the exit's peak, else the decay along the flow, else the whole domain."""
    by_code = {item.code: item for item in result.run_diagnostics}
    codes = MetricCode.AXIAL_DECAY, MetricCode.UNMIXEDNESS
    sentences = [str(by_code[code]) for code in codes if code in by_code]
    if MetricCode.AXIAL_DECAY in by_code and (profile := by_code.get(MetricCode.EXIT_PROFILE)):
        sentences.insert(0, EXIT_PEAK.format(**profile.values) + ".")
    return Conclusion(sentences[0], " ".join([*sentences[1:2], UNMIXEDNESS_DEFINITION]))


def _summarize_worst_region(result: MixingResult) -> Iterator[Conclusion]:
    rich = result.headline.get("RichShare")
    titles = result.model.format_titles("region")
    values = result.assessment.regions["RichShare" if rich else "Unmixedness"]
    worst, *ties = values.find_largest()
    region = _format_region(result, worst)
    tie = f", in a tie with {join_truncated([titles[k] for k in ties])}" if ties else ""
    if rich:
        detail = METRICS["RichShare"].definition
        if result.n_clusters > 1 and values.value[worst] > 0.005:
            detail += f" Most often that is in {region}: {values[worst]:%} of the time{tie}."
        yield Conclusion(RICH_FRACTION.format(rich=rich) + ".", detail)
    elif result.n_clusters > 1:
        yield Conclusion(
            f"The least mixed is {region}{tie}.",
            f"The unmixedness within it is {values[worst]:±}. A region is a set of locations at "
            "which the streams fluctuate alike.",
        )


def _summarize_carrier(result: MixingResult) -> Conclusion:
    clusters = result.clusters
    definition = "A carrier is the air stream that the fuel arrives with"
    fractions: Counter[int] = Counter()
    for cluster in clusters:
        fractions.update(dict.fromkeys(cluster.roles.carriers, cluster.share))
    if not fractions:
        return Conclusion("No stream is shown to carry the fuel.", f"{definition}.")
    main, *others = (index for index, _ in fractions.most_common())
    regions = [k for k, cluster in enumerate(clusters) if main in cluster.roles.carriers]
    largest = max(regions, key=lambda k: clusters[k].share)
    values, errors = clusters[largest].fuel_correlation, clusters[largest].fuel_correlation_error
    assert values is not None and errors is not None
    region = _format_region(result, largest)
    correlation = format_interval(values[main], errors[main])
    detail = f"{definition}: in {region}, they correlate by {correlation} out of 1."
    if names := [result.names[index] for index in others]:
        verb = "carry" if len(names) > 1 else "carries"
        detail += f" {join_truncated(names)} also {verb} it in places."
    extent = f" in {len(regions)} of the {len(clusters)} regions" if len(clusters) > 1 else ""
    return Conclusion(f"{result.names[main]} carries the fuel{extent}.", detail)


def _summarize_regions(result: MixingResult) -> Iterator[Conclusion]:
    """Yield the conclusions that need no fuel."""
    detail = "A region is a set of locations at which the variables fluctuate alike."
    stability = np.array([cluster.stability for cluster in result.clusters])
    if result.n_clusters > 1 and np.isfinite(stability).any():
        detail += (
            f" The two halves of the run agree on at least {100 * np.nanmin(stability):.0f} % of "
            "each one's locations."
        )
    yield Conclusion(f"The flow falls into {format_count(result.n_clusters, 'region')}.", detail)
    largest = int(np.argmax([cluster.share for cluster in result.clusters]))
    detail = f"That is {_format_region(result, largest)}."
    clauses = result.get_cluster_diagnostic(largest).values["behaviour"]
    if any("correlations" in clause.values for clause in clauses):
        detail += " r is a correlation in time, from -1 to 1."
    yield Conclusion(f"In the largest region, {result.describe_behaviour(largest)}.", detail)
    noun, samples = result.geometry.association.singular, np.nanmedian(result.effective_samples)
    yield Conclusion(
        SAMPLE_SIZE.format(noun=noun, samples=samples) + ".",
        "Snapshots that follow closely on each other say the same, and count as one.",
    )


def _format_region(result: MixingResult, index: int) -> str:
    title, extent = result.model.format_titles("region")[index], result.format_axial_extent(index)
    return f"{title}, at {extent}" if extent else title


def summarize_comparison(comparison: Comparison) -> Synopsis:
    baseline, *variants = comparison.designs
    ranking = next(item for item in comparison.diagnostics if item.code is ComparisonCode.RANKING)
    verdict, order = describe_ranking(**ranking.values)
    differing = [design.name for design in comparison.ranking if design.differs]
    conclusions = [
        Conclusion(verdict, f"{order} {UNMIXEDNESS_DEFINITION}"),
        _summarize_differences(comparison, differing),
        _summarize_axial_changes(comparison, differing),
    ]
    warnings = [item for item in comparison.diagnostics if item.severity >= Severity.CAVEAT]
    warnings += comparison.merge_diagnostics(_check_undershoot)
    basis = f"{format_count(len(variants), 'variant')} against {baseline.name}. {_INTERVALS}"
    return Synopsis(conclusions, warnings, basis)


def _summarize_differences(comparison: Comparison, differing: list[str]) -> Conclusion:
    baseline = comparison.designs[0]
    if differing:
        claim = describe_difference(differing, baseline.name)
        details = _select_sentences(comparison, differing[:2], ComparisonCode.HEADLINE_CHANGES)
        details = details or ["No figure of the whole flow does, only its parts."]
    else:
        claim = f"No variant differs from {baseline.name} beyond the sampling noise."
        if any(design.differs is None for design in comparison.designs):
            claim = "A run is too short to tell what differs."
        best = next(design.name for design in comparison.ranking if design is not baseline)
        codes = ComparisonCode.EQUAL, ComparisonCode.NOISE_UNKNOWN
        details = _select_sentences(comparison, [best], *codes)
    details.append("The noise is what two runs of one design would differ by.")
    return Conclusion(claim, " ".join(details))


def _summarize_axial_changes(comparison: Comparison, differing: list[str]) -> Conclusion:
    codes = ComparisonCode.AXIAL_CHANGES, ComparisonCode.CENTROID_CHANGES
    for name in differing:
        if sentences := _select_sentences(comparison, [name], *codes):
            details = [*sentences[1:2], "Only changes beyond the noise are named."]
            return Conclusion(sentences[0], " ".join(details))
    return Conclusion(
        "No change is shown along the flow.",
        "That is of the unmixedness, the fuel and the streams. Longer runs show smaller changes.",
    )


def _select_sentences(
    comparison: Comparison, designs: list[str], *codes: ComparisonCode
) -> list[str]:
    selected = [item for item in comparison.diagnostics if item.code in codes]
    return [str(item) for name in designs for item in selected if item.subject.key == name]
