import numpy as np

SHARE: np.dtype[np.void]
