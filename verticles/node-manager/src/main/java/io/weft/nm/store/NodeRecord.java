package io.weft.nm.store;

import io.weft.nm.isolation.Cgroups;
import java.util.List;

/**
 * What a node remembers about itself.
 *
 * @param version of the format
 * @param storeId chosen at random when the folder was made
 * @param epoch the highest epoch that the node has accepted
 * @param cgroupRoots every cgroup root that the node has made and has not removed
 */
public record NodeRecord(int version, String storeId, long epoch, List<Cgroups> cgroupRoots) {}
