package io.weft.protocol;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Resources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a NodeManager says about itself when it joins.
 *
 * @param id the node's name
 * @param storeId tells a restarted NodeManager from another that was given the same name
 * @param capacity what it offers
 * @param rack where it stands
 * @param labels sorted
 * @param isolation how it limits containers, for people
 * @param url where it serves logs and takes users' requests to its containers
 * @param pid its process
 * @param config the path of its settings on its own host
 * @param services by name, where its node services listen
 * @param version its software
 * @param busAddress where it listens on the control bus; null in what release 0.1.0 stored
 * @param jdks its own JDK and the newer ones, the oldest first
 * @param network the same for the nodes that share one host's ports; null if the node does not say
 * @param abilities whether it has a sandbox, runs images, and takes every user's containers
 */
public record NodeProfile(
    String id,
    String storeId,
    Resources capacity,
    String rack,
    List<String> labels,
    String isolation,
    String url,
    long pid,
    String config,
    Map<String, String> services,
    DaemonVersion version,
    @Nullable String busAddress,
    List<Jdk> jdks,
    @Nullable String network,
    NodeAbilities abilities) {
  public NodeProfile {
    // Release 0.1.0 stored no version, no JDKs and no abilities.
    version = requireNonNullElse(version, new DaemonVersion("0.1.0", FeatureLevel.FIRST));
    jdks = List.copyOf(requireNonNullElse(jdks, List.of()));
    abilities = requireNonNullElse(abilities, NodeAbilities.OF_FIRST_RELEASE);
  }

  /** A node that lists no JDK, and has all abilities. */
  public NodeProfile(
      String id,
      String storeId,
      Resources capacity,
      String rack,
      List<String> labels,
      String isolation,
      String url,
      long pid,
      String config,
      Map<String, String> services,
      DaemonVersion version,
      @Nullable String busAddress) {
    this(
        id,
        storeId,
        capacity,
        rack,
        labels,
        isolation,
        url,
        pid,
        config,
        services,
        version,
        busAddress,
        List.of(),
        null,
        NodeAbilities.ALL);
  }

  /** A node of this version without node services. */
  public NodeProfile(
      String id,
      String storeId,
      Resources capacity,
      String rack,
      List<String> labels,
      String isolation,
      String url,
      long pid,
      String config) {
    this(
        id,
        storeId,
        capacity,
        rack,
        labels,
        isolation,
        url,
        pid,
        config,
        Map.of(),
        DaemonVersion.CURRENT,
        null);
  }

  public NodeProfile listeningAt(String address) {
    return new NodeProfile(
        id, storeId, capacity, rack, labels, isolation, url, pid, config, services, version,
        address, jdks, network, abilities);
  }

  /** The highest version of Java that the node lists, or 0. */
  public int newestJava() {
    return jdks.isEmpty() ? 0 : jdks.get(jdks.size() - 1).version();
  }

  public NodeProfile onNetwork(String shared) {
    return new NodeProfile(
        id,
        storeId,
        capacity,
        rack,
        labels,
        isolation,
        url,
        pid,
        config,
        services,
        version,
        busAddress,
        jdks,
        shared,
        abilities);
  }

  /** Two nodes with the same host cannot both listen on one port. */
  public String host() {
    return requireNonNullElse(network, id);
  }
}
