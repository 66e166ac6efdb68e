package io.weft.protocol.traffic;

/**
 * What a verticle has received on its bus since its last report. A verticle reports every {@link
 * Traffic#REPORT_MILLIS} while messages arrive or requests are open, and otherwise not at all.
 *
 * @param periodMillis the time that the report covers
 */
public record BusTraffic(long periodMillis, Traffic traffic) {}
