"""100 megapixels, where numpy's SVD would take many minutes and is not run."""

from functools import partial

import imgsvd
from benchmarks import inputs
from benchmarks.driver import Driver
from benchmarks.timing import compare, heading, peak, reset_peak, row

NAME = "100 MP"

if __name__ == "__main__":
    heading("100 megapixels")
    compress = partial(imgsvd.compress, inputs.path(NAME), overwrite=True)
    compare("`compress`, .jpg, rank=50", NAME, partial(compress, inputs.SCRATCH / "a.jpg", rank=50))
    compare("`compress`, .isvd, psnr=35", NAME, partial(compress, inputs.SCRATCH / "a.isvd"))
    driver, times = Driver(), []
    reset_peak()
    stall = driver.stall_during(lambda: times.extend(driver.open(NAME)))
    row("window, first compressed picture", NAME, times[0])
    row("window, leading 1,024 ranks", NAME, times[1], peak=peak())
    row("window, longest stall", NAME, stall)
    row("window, slider frame", NAME, driver.drag())
    driver.window.close()
