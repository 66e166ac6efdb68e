/**
 * Joins the ResourceManagers to each other through Hazelcast, which carries the journal's messages,
 * and guards Hazelcast's port. No other package sees Hazelcast's types. Begin with {@link
 * io.weft.rm.hazelcast.ClusteredBus}.
 */
@NullMarked
package io.weft.rm.hazelcast;

import org.jspecify.annotations.NullMarked;
