/**
 * Jobs that run at set times. {@link io.weft.engine.schedules.ScheduleManager} takes users'
 * requests, and {@code ScheduleTimer} acts on the times that are due.
 */
@NullMarked
package io.weft.engine.schedules;

import org.jspecify.annotations.NullMarked;
