package io.weft.nm.files;

import io.netty.util.NetUtil;
import io.weft.nm.launch.LaunchFailure;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a URL's proxy from the variables that curl reads. If the variables name no proxy, Java's
 * own settings count, such as {@code https.proxyHost}.
 */
record Proxies(Map<String, String> env) {
  private static final int DEFAULT_PORT = 1080;

  /** {@code login} is the proxy's {@code user:password}. */
  record Route(Proxy proxy, @Nullable String login) {
    boolean isDirect() {
      return proxy.type() == Proxy.Type.DIRECT;
    }
  }

  Route routeTo(URI url) throws LaunchFailure {
    if (isExempt(url.getHost())) {
      return new Route(Proxy.NO_PROXY, null);
    }
    // Like curl, this ignores HTTP_PROXY, which a web server's clients can set for its children.
    Optional<String> variable =
        url.getScheme().equalsIgnoreCase("https")
            ? firstSet("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
            : firstSet("http_proxy", "all_proxy", "ALL_PROXY");
    return variable.isPresent()
        ? routeIn(variable.get())
        : new Route(ProxySelector.getDefault().select(url).get(0), null);
  }

  /** The refusal leaves out the value, which may hold a password. */
  private Route routeIn(String variable) throws LaunchFailure {
    String value = env.getOrDefault(variable, "").strip();
    String problem =
        "its node's " + variable + " is not like http://host:port or socks5://host:port";
    try {
      URI proxy = new URI(value.contains("://") ? value : "http://" + value).parseServerAuthority();
      if (proxy.getHost() == null || !proxy.getScheme().matches("(?i)http|socks5h?")) {
        throw new LaunchFailure(problem);
      }
      return new Route(
          new Proxy(
              proxy.getScheme().equalsIgnoreCase("http") ? Proxy.Type.HTTP : Proxy.Type.SOCKS,
              InetSocketAddress.createUnresolved(
                  proxy.getHost(), proxy.getPort() < 0 ? DEFAULT_PORT : proxy.getPort())),
          proxy.getUserInfo());
    } catch (URISyntaxException | IllegalArgumentException e) {
      throw new LaunchFailure(problem);
    }
  }

  private boolean isExempt(String host) {
    String name = bare(host);
    return firstSet("no_proxy", "NO_PROXY").map(env::get).stream()
        .flatMap(list -> Stream.of(list.split("[,\\s]+")))
        .map(Proxies::bare)
        .anyMatch(entry -> entry.equals("*") || covers(entry, name));
  }

  /** An entry is a domain, an address, or a network such as {@code 10.0.0.0/8}. */
  private static boolean covers(String entry, String host) {
    byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
    if (address == null) {
      return ("." + host).endsWith("." + entry);
    }
    String[] parts = entry.split("/(?=\\d{1,3}$)", 2);
    byte[] network = NetUtil.createByteArrayFromIpAddressString(parts[0]);
    int freeBits = parts.length == 1 ? 0 : address.length * Byte.SIZE - Integer.parseInt(parts[1]);
    return network != null
        && network.length == address.length
        && new BigInteger(1, network).xor(new BigInteger(1, address)).bitLength() <= freeBits;
  }

  private static String bare(String host) {
    return StringUtils.strip(host, ".[]").toLowerCase(Locale.ROOT);
  }

  private Optional<String> firstSet(String... names) {
    return Stream.of(names).filter(name -> !env.getOrDefault(name, "").isBlank()).findFirst();
  }
}
