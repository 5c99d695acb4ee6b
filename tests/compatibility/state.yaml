version: 1
dims: {new: , old: }
inputs:
  x: {shape: [new]}
  past: {shape: [old]}
nodes:
  present: {op: concat, inputs: [past, x], axis: 0}
  total: {op: sum, inputs: present}
outputs: [total, present]
state: {past: present}
