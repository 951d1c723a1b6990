"""Model the red things in one rectified stereo pair, given as two arrays.

python examples/model_a_pair.py
"""

import numpy as np

import eea_perception as eea
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import dumbbell

rig = eea.pinhole_rig(width=640, height=480, focal=600, baseline=0.12)

# Your own images go here: uint8 arrays of (height, width, 3), as cv2.imread gives them.
left, right = Studio(rig).film(0.0, dumbbell()).images

perception = eea.Perception(eea.Parameters(target=("red",)))
result = perception.update(eea.StereoPair(0.0, (left, right), rig))

for group in result.observation.groups:
    for tracked in group.parts:
        part = tracked.part
        print(f"{part.shape.value} of {np.round(1e3 * part.size)} mm at {part.position.round(3)} m")

for name, xml in eea.urdf_of(result.observation, result.structure).items():
    print(f"{name} is a URDF of {len(xml.splitlines())} lines")
