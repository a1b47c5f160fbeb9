def restored(planes, kinds, rows, strengths):
    return planes[:, 8 * rows.start : 8 * rows.stop]
