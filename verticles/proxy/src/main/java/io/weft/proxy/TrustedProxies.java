package io.weft.proxy;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** The networks whose forwarding headers a route believes. */
final class TrustedProxies {
  private final List<IpSubnetFilterRule> version4 = new ArrayList<>();
  private final List<IpSubnetFilterRule> version6 = new ArrayList<>();

  TrustedProxies(List<String> networks) {
    for (String network : networks) {
      String[] parts = network.split("/", -1);
      InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
      if (address != null) {
        int all = address.getAddress().length * Byte.SIZE;
        int bits = parts.length == 1 ? all : Math.min(all, Integer.parseInt(parts[1]));
        rulesFor(address).add(new IpSubnetFilterRule(address, bits, IpFilterRuleType.ACCEPT));
      }
    }
  }

  boolean contains(InetAddress address) {
    for (IpSubnetFilterRule rule : rulesFor(address)) {
      if (rule.matches(new InetSocketAddress(address, 0))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Finds the client in an {@code X-Forwarded-For} list: the last address that is not a trusted
   * proxy's. Anything before that address is the client's own claim.
   */
  String clientIn(String forwardedFor) {
    String[] hops = forwardedFor.split(",", -1);
    for (int i = hops.length - 1; i > 0; i--) {
      InetAddress hop = NetUtil.createInetAddressFromIpAddressString(hops[i].strip());
      if (hop == null || !contains(hop)) {
        return hops[i].strip();
      }
    }
    return hops[0].strip();
  }

  private List<IpSubnetFilterRule> rulesFor(InetAddress address) {
    return address instanceof Inet6Address ? version6 : version4;
  }
}
