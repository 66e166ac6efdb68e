package io.weft.engine.autoscale;

/**
 * One sample of a service's load.
 *
 * @param inFlight the requests and connections that are open
 * @param milliCpus what the ready instances use, without those that warm up
 * @param ready the ready instances
 * @param warmingUp those of them whose cpu says nothing yet
 * @param hadTraffic whether anything has been open or has arrived since the last sample
 * @param isComplete whether every proxy and node that may know of more load is in touch
 */
record ServiceLoad(
    double inFlight,
    long milliCpus,
    int ready,
    int warmingUp,
    boolean hadTraffic,
    boolean isComplete) {}
