"""The compiled code. Plain loops only: array expressions and `np.linalg` would triple the time to compile."""
