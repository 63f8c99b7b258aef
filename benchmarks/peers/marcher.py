"""A lidar that marches on a distance transform, compiled by numba, as racing simulators and particle filters have.

A ray steps by the distance to the nearest wall until that is zero. Sines and cosines come from a table, so the
answers are only good to a cell and to a table's step.
"""

import numpy as np
from numba import njit
from scipy.ndimage import distance_transform_edt

TABLE = 2000


class Marcher:
    def __init__(self, solid, cell):
        self.field, self.cell = cell * distance_transform_edt(~solid), cell
        turn = np.arange(TABLE) * (2 * np.pi / TABLE)
        self.cosines, self.sines = np.cos(turn), np.sin(turn)

    def scan_many(self, origins, headings, angles, reach):
        return _march(self.field, 1 / self.cell, self.cosines, self.sines, origins, headings, angles, reach)


@njit(fastmath=True)
def _march(field, cells_a_metre, cosines, sines, origins, headings, angles, reach):
    rows, columns = field.shape
    distances = np.empty((len(origins), len(angles)))
    for pose in range(len(origins)):
        for beam in range(len(angles)):
            index = int((headings[pose] + angles[beam]) * (TABLE / (2 * np.pi)) + 8 * TABLE + 0.5) % TABLE
            dx, dy, x, y, gone = cosines[index], sines[index], origins[pose, 0], origins[pose, 1], 0.0
            while gone < reach:
                column, row = int(x * cells_a_metre), int(y * cells_a_metre)
                if not (0 <= column < columns and 0 <= row < rows):
                    gone = reach
                    break
                step = field[row, column]
                if step == 0:
                    break
                x, y, gone = x + step * dx, y + step * dy, gone + step
            distances[pose, beam] = min(gone, reach)
    return distances
