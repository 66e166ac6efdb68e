package io.weft.api;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens one of a service's ports to clients outside the cluster, through the proxy on every node.
 *
 * @param port where the proxy listens
 * @param to the name of the instances' port to which the proxy connects
 * @param protocol what the proxy expects of its clients
 * @param host the only host name that leads to the service, or null for any
 * @param path requests for this path, and for what lies beneath it, lead to the service
 * @param tls the name of the stored secret that holds a key and its certificates, or null for no
 *     TLS
 * @param trustedProxies the addresses and networks whose own forwarding headers are passed on
 */
public record Expose(
    int port,
    String to,
    Protocol protocol,
    @Nullable String host,
    String path,
    @Nullable String tls,
    List<String> trustedProxies) {
  public static final int MAX_PORT = 65_535;

  /** The name of the port that an exposed service gets if it names none. */
  public static final String DEFAULT_PORT_NAME = "http";

  private static final int MAX_TRUSTED_PROXIES = 32;
  private static final int MAX_HOST_LENGTH = 253;
  private static final Pattern HOST = Pattern.compile("[a-z0-9_-]{1,63}+(\\.[a-z0-9_-]{1,63}+)*+");
  private static final Pattern PATH = Pattern.compile("/[\\w.~!$&'()+,=:@/-]{0,255}");
  private static final Pattern NETWORK =
      Pattern.compile(
          "(?:(\\d{1,3}(?:\\.\\d{1,3}){3})|([0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{1,44}))(?:/(\\d{1,3}))?");

  /** What the proxy expects of its clients. */
  public enum Protocol {
    /**
     * HTTP/1.1 or HTTP/2, with WebSockets and gRPC. Each request goes to an instance of its own.
     */
    HTTP,
    /** Any bytes. Each connection goes to one instance. */
    TCP;

    public static Protocol parse(String text) {
      return Stream.of(values())
          .filter(each -> each.name().equalsIgnoreCase(text))
          .findFirst()
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "a protocol is http or tcp, not '"
                          + text
                          + "'; http also carries gRPC and WebSockets, and 'tls' encrypts either"));
    }

    /** The spelling in a spec. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Expose {
    Checks.range("an exposed port", port, 1, MAX_PORT);
    to = to.toLowerCase(Locale.ROOT);
    if (host != null) {
      host = host.toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
      Checks.require(
          host.length() <= MAX_HOST_LENGTH && HOST.matcher(host).matches(),
          "'" + host + "' is not a host name such as shop.example.org");
    }
    Checks.require(
        PATH.matcher(path).matches() && !path.matches(".*(//|/\\.\\.?(/|$)).*"),
        "'" + path + "' is not a path such as /api");
    path = path.replaceFirst("(?<=.)/$", "");
    if (tls != null) {
      Checks.identifier("a secret's name", tls);
    }
    Checks.range("the number of trusted proxies", trustedProxies.size(), 0, MAX_TRUSTED_PROXIES);
    trustedProxies = List.copyOf(trustedProxies);
    trustedProxies.forEach(
        network ->
            Checks.require(
                isNetwork(network),
                "'" + network + "' is not an address or a network such as 10.0.0.0/8"));
    Checks.require(
        protocol == Protocol.HTTP || (host == null && path.equals("/") && trustedProxies.isEmpty()),
        "'host', 'path' and 'trustedProxies' are for HTTP, and the protocol is tcp");
  }

  /** Sends all HTTP requests that arrive at {@code port} to the instances' port {@code to}. */
  public static Expose http(int port, String to) {
    return new Expose(port, to, Protocol.HTTP, null, "/", null, List.of());
  }

  /** Passes all connections that arrive at {@code port} on to the instances' port {@code to}. */
  public static Expose tcp(int port, String to) {
    return new Expose(port, to, Protocol.TCP, null, "/", null, List.of());
  }

  /** The address without its scheme, such as {@code shop.example.org:443/api} or {@code *:8080}. */
  public String address() {
    return (host == null ? "*" : host) + ":" + port + (path.equals("/") ? "" : path);
  }

  /** Whether one port of the proxy can serve both. */
  public boolean canSharePortWith(Expose other) {
    return protocol == Protocol.HTTP
        && other.protocol == Protocol.HTTP
        && (tls == null) == (other.tls == null);
  }

  private static boolean isNetwork(String text) {
    Matcher parts = NETWORK.matcher(text);
    if (!parts.matches()) {
      return false;
    }
    int bits = parts.group(3) == null ? 0 : Integer.parseInt(parts.group(3));
    if (parts.group(1) != null) {
      return bits <= 32
          && Stream.of(parts.group(1).split("\\.")).allMatch(part -> Integer.parseInt(part) <= 255);
    }
    try {
      // In brackets, the text is never looked up as a name.
      return bits
          <= Byte.SIZE * InetAddress.getByName("[" + parts.group(2) + "]").getAddress().length;
    } catch (UnknownHostException malformed) {
      return false;
    }
  }
}
