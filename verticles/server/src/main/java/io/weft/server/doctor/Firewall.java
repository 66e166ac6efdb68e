package io.weft.server.doctor;

import static java.util.stream.Collectors.joining;

import io.weft.api.Refusal;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Network;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The nftables rules that keep all but the cluster's daemons from Hazelcast's ports.
 *
 * @param peers addresses and networks
 * @param uids of the daemons on this host
 */
public record Firewall(Set<String> ports, Set<String> peers, Set<Integer> uids) {
  private static final Pattern NETWORK =
      Pattern.compile("[\\d.]{7,15}/\\d{1,2}|[\\p{XDigit}:]{2,39}/\\d{1,3}");

  /** Assumes that each daemon runs as the owner of its settings file. */
  public static Firewall of(
      List<InstalledDaemon> daemons, List<String> knownHosts, List<String> allowed)
      throws IOException {
    Set<Integer> fixed =
        new TreeSet<>(daemons.isEmpty() ? Set.of(Network.DEFAULT_MEMBER_PORT) : Set.of());
    List<String> hosts = new ArrayList<>(knownHosts);
    Set<Integer> uids = new TreeSet<>(Set.of(0));
    for (InstalledDaemon daemon : daemons) {
      fixed.add(daemon.network().memberPort());
      daemon
          .managers()
          .forEach(
              manager -> {
                fixed.add(manager.getPort());
                hosts.add(manager.getHostString());
              });
      hosts.add(daemon.network().advertisedHost());
      uids.add(FileOwners.uidOf(daemon.file().toRealPath()));
    }
    Set<String> ports = new LinkedHashSet<>();
    fixed.stream()
        .filter(
            port ->
                port != 0
                    && (port < Network.FIRST_SPARE_MEMBER_PORT
                        || port > Network.LAST_SPARE_MEMBER_PORT))
        .forEach(port -> ports.add(port.toString()));
    ports.add(Network.FIRST_SPARE_MEMBER_PORT + "-" + Network.LAST_SPARE_MEMBER_PORT);
    Set<String> peers = new TreeSet<>();
    Stream.concat(hosts.stream(), allowed.stream())
        .map(String::strip)
        .flatMap(Firewall::addressesOf)
        .forEach(peers::add);
    return new Firewall(ports, peers, uids);
  }

  public String rules() {
    return """
        # Hazelcast's ports have no authentication. Only the cluster's hosts may reach them,
        # and on those only the daemons' users. Each host needs its own copy, for nft -f.
        # Those users are root and the owners of the daemons' settings here.
        table inet weft
        delete table inet weft
        table inet weft {
          chain input {
            type filter hook input priority filter;
            tcp dport { %1$s } jump from_peers
          }
          chain from_peers {
            iif lo accept
        %2$s    drop
          }
          chain output {
            type filter hook output priority filter;
            tcp dport { %1$s } tcp flags & (syn | ack) == syn meta skuid != { %3$s } jump to_peers
          }
          chain to_peers {
            oif lo reject
        %4$s  }
        }"""
        .formatted(
            String.join(", ", ports),
            lines("saddr", "accept"),
            uids.stream().map(String::valueOf).collect(joining(", ")),
            lines("daddr", "reject"));
  }

  private String lines(String end, String verdict) {
    return peers.stream()
        .map(
            peer ->
                "    %s %s %s %s\n"
                    .formatted(peer.contains(":") ? "ip6" : "ip", end, peer, verdict))
        .collect(joining());
  }

  private static Stream<String> addressesOf(String host) {
    if (NETWORK.matcher(host).matches()) {
      return Stream.of(host);
    }
    try {
      return Stream.of(InetAddress.getAllByName(host))
          .filter(address -> !address.isLoopbackAddress())
          .map(address -> address.getHostAddress().replaceFirst("%.*", ""));
    } catch (UnknownHostException e) {
      throw Refusal.invalid(
          "'" + host + "' is neither a known host nor a network such as 10.0.0.0/24");
    }
  }
}
