/**
 * Joins a daemon to the cluster through Hazelcast, which supplies the control bus's membership and
 * carries the journal's messages. No other package sees Hazelcast's types. Begin with {@link
 * io.weft.rm.hazelcast.ClusteredBus}.
 */
@NullMarked
package io.weft.rm.hazelcast;

import org.jspecify.annotations.NullMarked;
