/**
 * Works out what a queue file would do with some apps, using the real engine without a cluster.
 * Begin with {@link io.weft.engine.scenario.ScenarioRunner}.
 */
@NullMarked
package io.weft.engine.scenario;

import org.jspecify.annotations.NullMarked;
