import numpy as np

CONTEXTS = 28
W = np.zeros(24, "f4")
W[[9, 10]] = 0.12
W[[11, 12]] = 0.026
W[13] = 0.01
W[14:17] = 0.04
W[17] = 0.02
W[5] = 0.002
W[6] = 0.002
W2 = W * 0.6
W2[21:23] = 0.1
W2[23] = 0.04


def expected_size(f, layer, ch, d, turn):
    t = (W2 if turn else W) @ f.astype("f4") + (0.5 if d == 1 else 0.03)
    e = 2 ** (t / 4) - 1
    return np.clip(np.log2(e * 1.3) * 2 + 13, 0, CONTEXTS - 1).astype("u1")
