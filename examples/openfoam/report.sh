#!/bin/sh
# From an OpenFOAM case's sampled plane to the report. Run: report.sh CASE [START_TIME]
set -eu
if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: report.sh CASE [START_TIME]" >&2
    exit 2
fi
plane=$1/postProcessing/midplane
# Steps leave saved moments only in whole segments, so each start time has a file of its own.
moments=$1/moments${2:+_from_$2}.vtu

turboregimes inspect "$plane"
turboregimes accumulate "$plane" ${2:+--time-range "$2:inf"} --out "$moments"
turboregimes mixing "$moments" --fuel xi --clusters auto --out "$1/mixing"
