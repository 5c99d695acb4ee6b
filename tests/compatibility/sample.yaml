# The model of the stored artifacts and of the clients. Never change these files: add new ones.
version: 1
dims:
  n: {min: 0, max: 100}
inputs:
  x: {shape: [n, 2]}
weights:
  w: {values: [[1, 2, 3], [-1, 0, 1]]}
nodes:
  y: {op: matmul, inputs: [x, w]}
  best: {op: argmax, inputs: y, axis: 1}
outputs: [y, best]
