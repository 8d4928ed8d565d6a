"""Names for points of the 478-point face mesh. Left and right are as seen in an upright picture."""

import numpy as np

COUNT = 478
SKIN_COUNT = 468  # the last ten are the irises

# Clockwise from the top of the forehead.
OUTLINE = np.array(
    [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
     152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109]
)  # fmt: skip

# Four rings from the lips' border in to the opening. In each: the lower lip from corner to corner, then the upper.
LIP_RINGS = np.array(
    [[61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409],
     [76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408],
     [62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407],
     [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415]]
)  # fmt: skip
_AROUND_LIPS = [*range(11), *range(19, 10, -1)]
LIPS = LIP_RINGS[0, _AROUND_LIPS]
MOUTH = LIP_RINGS[3, _AROUND_LIPS]
INNER_LOWER_LIP, INNER_UPPER_LIP = LIP_RINGS[3, 1:10], LIP_RINGS[3, 11:]

# Per eye, three rings from the lids' edge outwards. In each: the lower lid from the outer corner in, then the upper.
EYE_RINGS = np.array(
    [[[33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173],
      [130, 25, 110, 24, 23, 22, 26, 112, 243, 247, 30, 29, 27, 28, 56, 190],
      [226, 31, 228, 229, 230, 231, 232, 233, 244, 113, 225, 224, 223, 222, 221, 189]],
     [[263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398],
      [359, 255, 339, 254, 253, 252, 256, 341, 463, 467, 260, 259, 257, 258, 286, 414],
      [446, 261, 448, 449, 450, 451, 452, 453, 464, 342, 445, 444, 443, 442, 441, 413]]]
)  # fmt: skip
EYES = EYE_RINGS[:, 0][:, [*range(9), *range(15, 8, -1)]]
LOWER_LIDS, UPPER_LIDS = EYE_RINGS[:, 0, 1:8], EYE_RINGS[:, 0, 9:]
EYE_CORNERS = EYE_RINGS[:, 0][:, [0, 8]]  # outer, inner
IRISES = np.arange(SKIN_COUNT, COUNT).reshape(2, 5)  # the centre, then four points of the rim
BROWS = np.array([[46, 53, 52, 65, 55, 107, 66, 105, 63, 70], [276, 283, 282, 295, 285, 336, 296, 334, 293, 300]])

NOSE_TIP, NOSE_BASE, NOSE_BRIDGE, CHIN, FOREHEAD = 4, 2, 168, 152, 10
MOUTH_CORNERS = LIP_RINGS[0, [0, 10]]
EARS = np.array([234, 454])

# Points on bone, which expressions hardly move.
RIGID = np.array(
    [10, 151, 168, 6, 197, 195, 5, 4, 33, 133, 263, 362, 234, 454, 127, 356, 21, 251, 54, 284, 67, 297,
     116, 345, 143, 372, 188, 412, 93, 323]
)  # fmt: skip

_EYE_TO_EYE = np.array([-0.5, -0.5, 0.5, 0.5], np.float32)


def eye_distance(mesh: np.ndarray) -> np.ndarray:
    """Between the eyes' centres, in 3D, for meshes of shape (..., points, 3): the unit of length on a face."""
    across = _EYE_TO_EYE @ mesh.take(EYE_CORNERS.ravel(), axis=-2)
    return np.sqrt(np.vecdot(across, across))


def five_points(mesh: np.ndarray) -> np.ndarray:
    """Eyes, nose and mouth corners (5 × 2), by which face networks expect a picture to be aligned."""
    return np.vstack([mesh[EYE_CORNERS].mean(axis=1), mesh[[NOSE_TIP]], mesh[MOUTH_CORNERS]])[:, :2]
