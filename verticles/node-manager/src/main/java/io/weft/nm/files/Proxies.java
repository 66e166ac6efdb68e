package io.weft.nm.files;

import io.netty.util.NetUtil;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a URL's proxy from the variables that curl reads. If the variables name no proxy, Java's
 * own settings count, such as {@code https.proxyHost}.
 */
record Proxies(Map<String, String> env) {
  static final int LOGIN_REQUIRED = 407;

  private static final int DEFAULT_PORT = 1080;

  /** {@code login} is the proxy's {@code user:password}. */
  record Route(Proxy proxy, @Nullable String login) {
    boolean isDirect() {
      return proxy.type() == Proxy.Type.DIRECT;
    }

    /** Whether the proxy gets the request itself, and not only a connection to pass on. */
    boolean forwards(URI url) {
      return proxy.type() == Proxy.Type.HTTP && !Connector.isSecure(url);
    }

    Map<String, String> headers() {
      return login == null ? Map.of() : Map.of("Proxy-Authorization", Connector.basic(login));
    }

    LaunchFailure loginRefused() {
      return new LaunchFailure(
          login != null
              ? "its node's proxy refuses the password"
              : "its node's proxy wants a password, and containers do not get the node's; give"
                  + " the job the secret all_proxy, as user:password@host:port of that proxy");
    }
  }

  /**
   * The node chooses the proxy. The login is the one in the container's own variable for the same
   * proxy. The node's login is used only if the container runs as the node's user, who can read it.
   */
  Route routeFor(@Nullable Account account, Map<String, String> containerEnv, URI url)
      throws LaunchFailure {
    Route route = routeTo(url);
    String login = route.isDirect() ? null : new Proxies(containerEnv).loginAt(route.proxy(), url);
    return login == null && account == null ? route : new Route(route.proxy(), login);
  }

  /**
   * The variables that make a program written in Go take the routes of {@link #routeFor}, in a map
   * that the caller may add to.
   */
  Map<String, String> exported(@Nullable Account account, Map<String, String> containerEnv)
      throws LaunchFailure {
    Map<String, String> variables = new TreeMap<>();
    for (String scheme : List.of("http", "https")) {
      // The program applies no_proxy to each server itself, so any name will do here.
      Route route = routeFor(account, containerEnv, URI.create(scheme + "://any.invalid"));
      if (route.proxy().address() instanceof InetSocketAddress address) {
        String login =
            route.login() == null
                ? ""
                : Connector.encoded(route.login()).replaceFirst("%3A", ":") + "@";
        variables.put(
            scheme + "_proxy",
            (route.proxy().type() == Proxy.Type.SOCKS ? "socks5://" : "http://")
                + login
                + address.getHostString()
                + ":"
                + address.getPort());
      }
    }
    setAmong("no_proxy", "NO_PROXY")
        .findFirst()
        .map(env::get)
        .ifPresent(list -> variables.put("no_proxy", list.strip().replaceAll("[,\\s]+", ",")));
    return variables;
  }

  /** Those of a container's variables that may hold its login for a proxy. */
  static Map<String, String> variablesIn(Map<String, String> containerEnv) {
    Map<String, String> variables = new TreeMap<>(containerEnv);
    variables.keySet().removeIf(name -> !name.matches("(?i)(https?|all)_proxy"));
    return variables;
  }

  Route routeTo(URI url) throws LaunchFailure {
    if (isExempt(url.getHost())) {
      return new Route(Proxy.NO_PROXY, null);
    }
    Optional<String> variable = variablesFor(url).findFirst();
    if (variable.isEmpty()) {
      return new Route(ProxySelector.getDefault().select(url).get(0), null);
    }
    // The refusal leaves out the value, which may hold a password.
    return routeIn(variable.get())
        .orElseThrow(
            () ->
                new LaunchFailure(
                    "its node's "
                        + variable.get()
                        + " is not like http://host:port or socks5://host:port"));
  }

  private @Nullable String loginAt(Proxy proxy, URI url) {
    return variablesFor(url)
        .flatMap(variable -> routeIn(variable).stream())
        .filter(route -> route.proxy().address().equals(proxy.address()))
        .flatMap(route -> Stream.ofNullable(route.login()))
        .findFirst()
        .orElse(null);
  }

  /** Like curl, this ignores HTTP_PROXY, which a web server's clients can set for its children. */
  private Stream<String> variablesFor(URI url) {
    return Connector.isSecure(url)
        ? setAmong("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
        : setAmong("http_proxy", "all_proxy", "ALL_PROXY");
  }

  private Optional<Route> routeIn(String variable) {
    String value = env.getOrDefault(variable, "").strip();
    try {
      URI proxy = new URI(value.contains("://") ? value : "http://" + value).parseServerAuthority();
      if (proxy.getHost() == null || !proxy.getScheme().matches("(?i)http|socks5h?")) {
        return Optional.empty();
      }
      return Optional.of(
          new Route(
              new Proxy(
                  proxy.getScheme().equalsIgnoreCase("http") ? Proxy.Type.HTTP : Proxy.Type.SOCKS,
                  InetSocketAddress.createUnresolved(
                      proxy.getHost(), proxy.getPort() < 0 ? DEFAULT_PORT : proxy.getPort())),
              proxy.getUserInfo()));
    } catch (URISyntaxException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private boolean isExempt(String host) {
    String name = bare(host);
    return setAmong("no_proxy", "NO_PROXY")
        .limit(1)
        .map(env::get)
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

  private Stream<String> setAmong(String... names) {
    return Stream.of(names).filter(name -> !env.getOrDefault(name, "").isBlank());
  }
}
