#!/usr/bin/env bash
# Installs the package as the README says, away from the checkout, and tracks a clip with default settings.
# Dependencies are the newest there are, or with the argument `oldest`, their lower bounds.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

mkdir "$scratch/source"
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -c | tar -C "$scratch/source" -x
cd "$scratch"
python=$checkout/.venv/bin/python
touch bounds.txt
if [ "${1:-}" = oldest ]; then
  python=python3.10 # the oldest that is supported, and the last that these have wheels for
  sed 's/>=/==/' source/requirements.txt >bounds.txt
  echo "opencv-python-headless==4.5.4.*" >>bounds.txt
fi
$python -m venv venv
venv/bin/pip install --quiet --constraint bounds.txt ./source
rm -r source

venv/bin/python -c "from eea_perception.experiments.demo import demo_bag; demo_bag('.')"
venv/bin/eea track bag -o out
venv/bin/python - <<'PYTHON'
import eea_perception as eea

told = [event.type for event in eea.read_events("out/events.jsonl")]
assert [told.count(kind) for kind in ("appear", "lift", "place")] == [4, 1, 1], told
PYTHON
# The dumbbell was followed by its colour. A rectangle takes the other cues.
venv/bin/eea track bag -o boxed --target box:225,260,239,96
grep -q '"lift"' boxed/events.jsonl
echo "The installed package takes $(du -sm venv | cut -f1) MB, and works"
