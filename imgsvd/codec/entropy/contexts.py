"""A busy number's context: its expected magnitude, from a network with one hidden layer.

The weights are part of the format. They and the inputs are whole numbers, and no sum can reach
2 ** 24, so float32 products are exact, in whatever order a BLAS library adds them up.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import strips

CONTEXTS = 28
FEATURES = 24

# A hidden unit in two lines: its weights for the features, then for the constants, then its sign.
_TABLE = """
   -20    16    18    30    18    -5     2    10   -13   -48   -23    -7    -4   -10    13   -14
    16    18   -88     1   -52   -19   -22    -6  -480    71    10    42     9    39  1385    -1
   -15     0   -32   -15     1    16   -15    -1    -8    48    81    25    30     6    47    59
    40    -4    59    -5    46    12    23    16   -20   -95  -172   178  -103   -20   420     1
   -16    83    54    64   -43   -26     0     7   126     6    69    -4   -33    -9   -15    31
    67    46   -15   -15    -5   -49  -121   -46    84    76   123   -21    28   -41   131    -1
     7     1   -41   -38    -6     6    -3   -15    -8   -56   -46   -30   -31   -20   -41   -49
   -36     7  -278   -97  -236   -79   -67   -22    47    76    11   -92    -8   -26  2587    -1
   -70  -118   -35  -108   -97  -433   103   -26   -37  -209  -304  -100     0    24 -1459   -32
 -1659   -50  -214   -37  -146   -18    50  -622   110   225   207  -710    -7   696  1074    -1
    40    -7   -17   -29     3     4    -5    20   -51  -130  -147  -113   -69   -62   -78   -98
   -96   -11   -73    20   -40  -169   -90   -60    14    44     1  -694   -55   -17  2755    -1
   119   -74    50    41   -39     5   -10     1  -168    75   -46   -24    12    -3    59    -1
  -104    41    -8    -8   -15   -49   -15    -7   -51    14    48   177    48    31  -243    -1
  -267  -671   199   675    12   -17     7   -20     2  -216  -240   -21   -15     2   206  -264
   211   -70    70   -22   -99     6     6  -269   -20    38    91  -230    71   109  2492     1
    43    52    85    88    44    18   -20    -7   -10  -730  -724  -610  -585  -420  -269  -200
  -205  -220  -143   -78  -342  -755  -606  -767  -191   211   183  -139    -6    76  2068    -1
  -112    30    67   121     5   -14    19   -17   101  -332  -246    34  -175    13  -192  -137
  -158  -179   -11     1   -25    -3   -24  -100    10    62   158   189   139   -31   247    -1
   -18    34   -74    -7     4    -8    10     1  1704    34  -252    -8    14     0    11 -1027
  -747    47    -4     4   -10    13    29     2    67   -53   -49   593  -114 -1885  2496     1
    45   -78    18   -66     1    -7     5    -3 -2367    87    39     8    -5    -6  -360  -107
     7    52    -3     5     5    42    -3   -11    67   -61   -68   -35   -91   -22  2580     1
   298   153    19   -48  -292  -105  -218    12   699   -26  -148  -453  -327  -138    39   339
   118   356    37   -25  -142  -698  -609   -71    86    94   349  -202    40  -876 -2975    -1
  -114  -146    26    15    28   -33    15    -5   -56  -112  -134   -20    -5    12     2   -57
   -21   -87   -66     0   -90    11    11  -126    76    62   113  -237    17   130  2930    -1
   -12     6   -23    30  -346  -297  -486   -98   285  -575  -345  -988  -963  -322  -235  -308
  -335  -267  -387  -209  -280  -313  -236  -258   513 -1104 -1139   415 -1207   129   835     1
  -762  -781  -117  -120   -20     1    -1    13   -65   -75    44    -6    -6    -7  -352   258
  -242     3  -197   -12   -76   -38    -2   104   -49    81    37  -323   -20   310  -475    -1
"""
OFFSET = 12251

WEIGHTS = np.array(_TABLE.split(), np.float32).reshape(16, -1)
_UNIT = 2**10
# Products this small take BLAS's fastest path. A batch of them stays in the processor's cache.
_RUN, _BATCH = 528, 24
_ZEROS = np.zeros(_RUN * 16, np.float32)


def constants(layer: int, channel: int, diagonal: int, turn: int) -> list[int]:
    """The inputs that are the same for a whole pass."""
    flags = [layer, channel == 1, channel == 2, diagonal == 1, turn]
    return [8 * flag for flag in flags] + [diagonal, 1]


def present(channel: int, turn: int) -> list[int]:
    """The features of a pass. The rest are zeros, and are not worth multiplying."""
    return [*range(21 if channel else 18), *range(21, FEATURES if turn else 21)]


def expected_size(features: Array, layer: int, channel: int, diagonal: int, turn: int) -> Array:
    """Contexts from rows of `present` features. Context c expects 2 ** ((c - 12.5) / 2)."""
    biases = WEIGHTS[:, FEATURES:-1] @ np.array(constants(layer, channel, diagonal, turn), "f4")
    weights = np.ascontiguousarray(np.column_stack([WEIGHTS[:, present(channel, turn)], biases]))
    signs = WEIGHTS[:, -1] / _UNIT
    count = features.shape[1]
    sizes = np.empty((-(-count // _RUN), _RUN), np.float32)
    padded = np.ones((len(features) + 1, sizes.size), np.uint8)
    padded[:-1, :count] = features
    runs = padded.reshape(len(features) + 1, -1, _RUN).swapaxes(0, 1)
    for part in strips(len(sizes), _BATCH):
        hidden = weights @ runs[part].astype(np.float32, order="C")
        flat = hidden.reshape(len(hidden), -1)
        # numpy compares with an array four times as fast as with a scalar.
        np.maximum(flat, _ZEROS, out=flat)
        np.matmul(signs, hidden, out=sizes[part])
    sizes += OFFSET / _UNIT
    return np.asarray(np.clip(sizes, 0, CONTEXTS - 1, out=sizes).astype(np.uint8)).ravel()[:count]
