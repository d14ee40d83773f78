# benchfleet run examples/meshes/meshes.yaml
# benchfleet compare SWEEP --by way,backend
name: meshes
benchmarks:
  - name: pack
    callable: packing.py:pack
    params:
      meshes: [2, 10, 32]
      faces: [300, 3000]
      features: [1, 16]
      way: [loop, vectorised]
    backend: [cpu, cuda]
    threads: 1
    min_time: 0.5
