"""The Python side of the Aner kernel: a launcher for its kernelspec, and a translator for papermill."""
