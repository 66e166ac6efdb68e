/** The times at which a schedule is due. Begin with {@link io.weft.protocol.schedule.Timetable}. */
@NullMarked
package io.weft.protocol.schedule;

import org.jspecify.annotations.NullMarked;
