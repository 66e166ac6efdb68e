/** Runs the daemons' real logic on virtual time, under seeded faults, and checks the promises. */
@NullMarked
package io.weft.simulator;

import org.jspecify.annotations.NullMarked;
