/**
 * Runs the daemons' real logic on virtual time, under seeded faults, and checks the cluster's
 * promises. To test a master, begin with {@link io.weft.simulator.MasterSimulation}. To test a
 * scheduler plugin, begin with {@link io.weft.simulator.Simulation}.
 */
@NullMarked
package io.weft.simulator;

import org.jspecify.annotations.NullMarked;
