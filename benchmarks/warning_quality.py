"""Scores the classifiers, and plots warning time against false alarms, on synthetic runs.

Run: warning_quality.py PICTURE [RAMP RAMP]. The ramps are measured records of time and pressure.
"""

import sys
import time

import numpy as np
from matplotlib.figure import Figure

from turboregimes.algorithms import StallMonitor, demo_fan, find_regimes, train_classifier
from turboregimes.algorithms.stall.classifier import compute_confusion_matrix
from turboregimes.algorithms.stall.detect.decision import Latch
from turboregimes.plots.colours import get_category_colour

RIG = {"sample_rate": 10_000, "rpm": 3000}
KINDS = ("features", "waveform")
HEALTHY_RUNS, HEALTHY_REVOLUTIONS = 20, 5000


def simulate_fan(seed, **options):
    return demo_fan(n_sensors=1, seed=seed, **options)


def format_score(truths, predictions):
    matrix = compute_confusion_matrix(np.concatenate(truths), np.concatenate(predictions))
    return f"{matrix.trace() / matrix.sum():.1%} ({matrix[1, 1] / matrix[1].sum():.0%})"


def score_classifiers(ramps):
    print(
        "| Network | Weights | Training | Labels | True regimes | Measured ramps |\n"
        "|---|---|---|---|---|---|"
    )
    unseen = [simulate_fan(seed) for seed in (3, 4, 5)]
    models = {}
    labels = [find_regimes(run.pressure, **RIG).regime for run in unseen]
    truths = [run.regime[500:-499:100] for run in unseen]  # at the windows' centres
    for kind in KINDS:
        start = time.perf_counter()
        models[kind] = model = train_classifier(
            [simulate_fan(1).pressure, simulate_fan(2).pressure], **RIG, kind=kind
        )
        elapsed = time.perf_counter() - start
        predictions = [find_regimes(run.pressure, **RIG, model=model).regime for run in unseen]
        crossed = []
        for train, test in zip(ramps, ramps[::-1], strict=True):
            of_ramp = train_classifier([train], **RIG, kind=kind)
            by_rule = find_regimes(test, **RIG).regime
            crossed.append(
                format_score([by_rule], [find_regimes(test, **RIG, model=of_ramp).regime])
            )
        cells = (
            kind,
            f"{model.n_weights:,}",
            f"{elapsed:.0f} s",
            format_score(labels, predictions),
            format_score(truths, predictions),
            ", ".join(crossed),
        )
        print(f"| {' | '.join(cells)} |")
    return models


def compute_levels(pressure, models):
    """Return each method's level per window, higher for worse."""
    classic = find_regimes(pressure, **RIG, indicators=True).features
    levels = {
        "band RMS": classic["BandRMS"],
        "revolution correlation": -classic["RevolutionCorrelation"],
    }
    for kind, model in models.items():
        normal = find_regimes(pressure, **RIG, model=model).probabilities[:, :1]
        levels[f"monitor, {kind}"] = -np.log(normal + 1e-300)
    return levels


def find_alarms(levels, threshold):
    """Return the revolutions at which the monitor's own latch would go on."""
    if (levels < threshold).all():
        return np.empty(0)
    is_high = levels[:, 0] >= threshold
    # In windows, which are half a revolution apart and five long.
    states = Latch(hold=300).push(np.where(is_high, 4, np.inf), is_high)
    return np.flatnonzero(np.diff(states.astype(int), prepend=0) > 0) / 2 + 5


def compare_methods(models, picture):
    random = np.random.default_rng(0)

    def simulate_runs(seeds, **options):
        for seed in seeds:
            rpm, noise = 3000 * random.uniform(0.98, 1.02), random.uniform(8, 13)
            yield rpm / 3000, simulate_fan(seed, rpm=rpm, noise=noise, **options).pressure

    healthy = list(
        simulate_runs(
            range(100, 100 + HEALTHY_RUNS),
            revolutions=HEALTHY_REVOLUTIONS,
            transition_at=-1,
            stall_at=-1,
        )
    )
    stalling = list(simulate_runs(range(200, 210)))
    for kind, model in models.items():
        false = sum(len(StallMonitor(model).push(pressure)) for _, pressure in healthy)
        leads = [950 - 50 * speed * StallMonitor(model).push(p)[0].time for speed, p in stalling]
        print(f"{kind}: {false} false alarms, least warning {min(leads):.0f} revolutions")

    healthy_levels, stall_levels = (
        [compute_levels(p, models) for _, p in group] for group in (healthy, stalling)
    )
    figure = Figure((8, 4.2), facecolor="white", layout="constrained")
    axes = figure.subplots()
    for index, method in enumerate(healthy_levels[0]):
        pooled = np.concatenate([run[method] for run in healthy_levels])
        points = []
        for threshold in np.nextafter(np.quantile(pooled, 1 - np.geomspace(1e-7, 0.2, 14)), np.inf):
            false = sum(len(find_alarms(run[method], threshold)) for run in healthy_levels)
            firsts = [
                min(
                    (at for at in speed * find_alarms(run[method], threshold) if at > 500),
                    default=950,
                )
                for (speed, _), run in zip(stalling, stall_levels, strict=True)
            ]
            points.append((false, np.maximum(950 - np.array(firsts), 0).mean()))
        points = np.array(sorted(points))
        points[:, 1] = np.maximum.accumulate(points[:, 1])
        axes.plot(
            *points.T,
            "os^v"[index] + "-",
            ms=5,
            mfc="none",
            color=get_category_colour(index),
            label=method,
        )
        print(
            f"{method}: {points[points[:, 0] == 0, 1].max(initial=0):.0f} revolutions"
            " of warning at no false alarm"
        )
    axes.set(xscale="symlog", xlim=(-0.2, None), ylim=(0, 470))
    axes.legend(frameon=False, loc="lower right")
    axes.set(
        xlabel=f"False alarms in {HEALTHY_RUNS * HEALTHY_REVOLUTIONS:,} healthy revolutions",
        ylabel="Mean warning (revolutions)",
        title="Synthetic fan, speed within 2 %",
    )
    figure.savefig(picture, format="png", dpi=110)


if __name__ == "__main__":
    compare_methods(
        score_classifiers([np.loadtxt(path)[:, 1] for path in sys.argv[2:4]]), sys.argv[1]
    )
