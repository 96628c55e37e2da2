"""One synthetic signal, in the text layouts that people and programs save."""

import numpy as np

TIME = np.arange(12) * 1e-4
PRESSURE = np.round(101_325 + 50 * np.sin(np.arange(12)), 2)


def format_rows(pattern="{t:.4f},{p:.2f}", scale=1):
    lines = (
        pattern.format(t=t * scale, p=p, i=i)
        for i, (t, p) in enumerate(zip(TIME, PRESSURE, strict=True))
    )
    return "\n".join(lines) + "\n"


def swap_decimal_marks(text):
    return text.translate(str.maketrans(".,", ",."))


_LVM_HEADER = (
    "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\nX_Columns\tNo\n"
    "***End_of_Header***\n"
    "\t\nChannels\t1\nX0\t0,0\nDelta_X\t1,0E-4\n***End_of_Header***\nX_Value\tp\tComment\n"
)
LAYOUTS = {
    "plain": "t,p\n" + format_rows(),
    "no header": format_rows("{t:.4f}\t{p:.2f}"),
    "time last, no header": format_rows("{p:.2f} {t:.4f}"),
    "windows": ("\ufeffTime,p\n" + format_rows()).replace("\n", "\r\n"),
    "old mac": ("Time,p\n" + format_rows()).replace("\n", "\r"),
    "decimal comma": "sep=;\nZeit [ms];Druck\n"
    + swap_decimal_marks(format_rows("{t:.1f};{p:.2f}", 1e3)),
    "spaces, decimal comma": "Time [s]  p [Pa]\n"
    + swap_decimal_marks(format_rows("{t:.4f}   {p:.2f}")),
    "quoted decimal comma": '"Time","p, wall"\n'
    + swap_decimal_marks(format_rows('"{t:.4f}"."{p:.2f}"')),
    "thousands": "t;p\n" + swap_decimal_marks(format_rows("{t:.4f};{p:,.2f}")),
    "quoted thousands": "t,p\n" + format_rows('{t:.4f},"{p:,.2f}"'),
    "titles and units": "Rig 4, run 2\n2024\nRate,10000\n\nx-axis,1\nms,Volt\n"
    + format_rows("{t:.1f},{p:.2f}", 1e3),
    "comment header": "# by hand\n# time_ms p\n" + format_rows("{t:.1f} {p:.2f}", 1e3),
    "trailing delimiter": "t,p,\n" + format_rows("{t:.4f},{p:.2f},") + ",,\n\n",
    "text column": "t,note,p\n" + format_rows("{t:.4f},ok,{p:.2f}"),
    "clock times": "Stamp,p\n" + format_rows("2024-03-01 00:00:{t:07.4f},{p:.2f}"),
    "footer": "t,p\n" + format_rows() + "End of data\n",
    "no last line end": "t,p\n" + format_rows().rstrip(),
    "cut in a value": "t,p\n" + format_rows() + "0.0012,1013",
    "cut in a row": "t,p\n" + format_rows() + "0.00",
    "fortran": format_rows("{t:.6E} {p:.7E}").replace("E", "D"),
    "fluent, restarted": '"r"\n"Time Step" "p"\n("Time Step" "p" "flow-time")\n0 7 0\n'
    '("Time Step" "p" "flow-time")\n' + format_rows("{i} {p:.2f} {t:.4f}"),
    "star-ccm+": '"Physical Time: Physical Time (s)","p: 压力 (Pa)"\n' + format_rows(),
    "units of any kind": "Time,p\nms,mm Aq\n" + format_rows("{t:.1f},{p:.2f}", 1e3),
    "units above": "ms,Pa\nTime,p\n" + format_rows("{t:.1f},{p:.2f}", 1e3),
    "a short row of units": "Time,a,b,p\nms\n" + format_rows("{t:.1f},1,2,{p:.2f}", 1e3),
    "unit inside the name": "time_ms_rel,p\n" + format_rows("{t:.1f},{p:.2f}", 1e3),
    "unit inside, bracketed": "Time (us) since trigger,p\n" + format_rows("{t:.0f},{p:.2f}", 1e6),
    "units after values": "Time,p\n" + format_rows("{t:.1f} ms,{p:.2f} Pa", 1e3),
    "units after values, spaces": "Time p\n" + format_rows("{t:.1f} ms {p:.2f} Pa", 1e3),
    "units after values, comma": "Zeit;p\n"
    + swap_decimal_marks(format_rows("{t:.4f} s;{p:.2f}Pa")),
    "am": "Time,p\n" + format_rows("1/2/2020 12:00:{t:07.4f} AM,{p:.2f}"),
    "am, spaces": format_rows("02-Jan-2020 12:00:{t:07.4f} AM {p:.2f}"),
    "durations": "Time,p\n" + format_rows("0 days 00:00:{t:07.4f},{p:.2f}"),
    "wall clock first": "Timestamp,Elapsed,p\n"
    + format_rows("2024-03-01 10:00:{i:02},{t:.4f},{p:.2f}"),
    "computing time first": "CPU Time (s),Time (s),p\n" + format_rows("{i}.5,{t:.4f},{p:.2f}"),
    "tecplot": 'TITLE = "a"\nVARIABLES = "t [ms]"\n"p wall"\nZONE T="a"\nI=12, F=POINT\n'
    + format_rows("{t:.1f} {p:.2f}", 1e3),
    "converge": "# banner\n# column 1 2\n# Time Pressure\n# (ms) (Pa)\n# (none) point_1\n#\n"
    + format_rows("{t:.1f} {p:.2f}", 1e3),
    "vectors": "# Region : a\n# Time \tavg(U)\tavg(p)\n"
    + format_rows("{t:.4f} \t(1 2.5 3)\t{p:.2f}"),
    "vectors in csv": "t,U,p\n" + format_rows('{t:.4f},"[1, 2.5, 3]",{p:.2f}'),
    "notes beside the rows": "Length,12"
    + format_rows(",,,{t:.4f},{p:.2f},")[1:].replace("\n,", "\nSource,CH1", 1),
    "settings beside the names": "X,CH1,Start,Increment,\nSequence,Volt,0,1e-04\n"
    + format_rows("{i},{p:.2f},"),
    "rate in the title": "Rig 4\nSample rate: 10 kHz\nIndex,p\n" + format_rows("{i},{p:.2f}"),
    "labview": _LVM_HEADER
    + swap_decimal_marks(format_rows("\t{p:.2f}")).replace("\n", "\tstart\n", 1),
}


def format_lvm(*segments, x_columns="No", step="0.001000"):
    """Return a file of segments, each (Time, X0, rows), whose one channel counts the rows."""
    text = f"LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\t{x_columns}\n***End_of_Header***\n"
    count = 0
    for seconds, x0, row_count in segments:
        day, seconds = divmod(86_399 + seconds, 86_400)  # Midnight comes after a second.
        clock = f"{seconds // 3600:02.0f}:{seconds % 3600 // 60:02.0f}:{seconds % 60:09.6f}"
        text += (
            f"\t\nChannels\t1\t\nSamples\t{row_count}\t\n"
            f"Date\t2024/03/{1 + day:02.0f}\t\nTime\t{clock}\t\n"
            f"X0\t{x0:.16E}\t\nDelta_X\t{step}\t\n***End_of_Header***\t\t\nX_Value\tp\tComment\n"
        )
        for i in range(row_count):
            x = "" if x_columns == "No" else f"{x0 + i * float(step):.6f}"
            text += f"{x}\t{count + i}.0\n"
        count += row_count
    return text


TWO_SEGMENTS = format_lvm((0, 0, 6), (0.006, 0, 6))
SPECIAL_BLOCK = "***Start_Special***\nPacket_Notes\nX_Value\tq\n\t99.0\n***End_Special***\n"
