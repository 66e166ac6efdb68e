package io.weft.protocol.report;

import java.util.List;

/**
 * The schedule that a submit made or replaced.
 *
 * @param created whether there was none of its name
 * @param changes a line for each setting that changed, without any secret's value
 */
public record ScheduleChange(ScheduleReport schedule, boolean created, List<String> changes) {}
