package io.weft.it.support;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Network namespaces on one bridge. Host 0 holds the bridge, and nothing leads out of them. Each
 * lasts as long as a process of the test holds it.
 */
public final class Hosts {
  private final List<Long> holders = new ArrayList<>();
  private final Weft weft;

  public Hosts(Weft weft, int count) {
    this.weft = weft;
    Stream.of("unshare", "nsenter", "ip").forEach(Needs::program);
    Needs.that(
        weft.exec("unshare", "--net", "true").finish().process().exitValue() == 0,
        "needs root, for network namespaces");
    for (int host = 0; host < count; host++) {
      Running holder = weft.exec("unshare", "--net", "sh", "-c", "echo ready 1; exec sleep 3600");
      holder.awaitReady();
      holders.add(holder.process().pid());
      if (host == 0) {
        ip(0, "link add eth0 type bridge");
      } else {
        ip(
            0,
            "link add port"
                + host
                + " up master eth0 type veth peer name eth0 netns "
                + holder.process().pid());
      }
      ip(host, "address add " + address(host) + "/24 dev eth0");
      ip(host, "link set eth0 up");
      ip(host, "link set lo up");
    }
  }

  public static String address(int host) {
    return "10.77.0." + (host + 1);
  }

  /**
   * What to put before a command to run it there. Unlike {@code ip netns}, it keeps the cgroups in
   * sight.
   */
  public List<String> on(int host) {
    return List.of("nsenter", "--net=/proc/" + holders.get(host) + "/ns/net");
  }

  public Running exec(int host, String... command) {
    return weft.exec(Stream.concat(on(host).stream(), Stream.of(command)).toArray(String[]::new));
  }

  /** Its packets vanish, and its link stays up. */
  public void cutOff(int host) {
    ip(0, "link set port" + host + " nomaster");
  }

  public void heal(int host) {
    ip(0, "link set port" + host + " master eth0");
  }

  /**
   * Packets between the two sides vanish, since they go to a hardware address that nobody has,
   * until the result is run.
   */
  public Runnable split(List<Integer> left, List<Integer> right) {
    List<List<Integer>> links =
        left.stream()
            .flatMap(
                one ->
                    right.stream()
                        .flatMap(other -> Stream.of(List.of(one, other), List.of(other, one))))
            .toList();
    links.forEach(
        link ->
            ip(
                link.get(0),
                "neighbor replace " + address(link.get(1)) + " dev eth0 lladdr 02:00:00:00:00:01"));
    return () ->
        links.forEach(
            link ->
                ip(link.get(0), "neighbor flush to " + address(link.get(1)) + " nud permanent"));
  }

  private void ip(int host, String arguments) {
    exec(host, ("ip " + arguments).split(" ")).exitsWith(0);
  }
}
