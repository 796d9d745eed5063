"""Meep sends light down a small waveguide, and writes the field in parallel."""

import meep

simulation = meep.Simulation(
    cell_size=meep.Vector3(8, 4),
    boundary_layers=[meep.PML(1)],
    geometry=[meep.Block(meep.Vector3(meep.inf, 1), material=meep.Medium(epsilon=12))],
    sources=[meep.Source(meep.ContinuousSource(0.15), meep.Ez, meep.Vector3(-2))],
    resolution=6,
)
simulation.run(meep.at_end(meep.output_efield_z), until=2)
