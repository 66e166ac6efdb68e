package io.weft.cluster.host;

import io.netty.util.NetUtil;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import java.io.IOException;
import java.net.ConnectException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * The network settings of a daemon, with helpers for addresses. A port of 0 means any free one.
 *
 * @param host the address to bind
 * @param advertisedHost the address at which the other daemons reach this one
 * @param httpPort the port of a ResourceManager's API, or of a NodeManager's HTTP server
 * @param busPort the port of the event bus
 * @param advertisedBusPort the bus port as the others reach it, or 0 if that is {@code busPort}
 * @param memberPort where a ResourceManager takes Hazelcast's connections and the nodes' lookups
 * @param tls whether HTTP and the buses have TLS, as they always do beyond loopback
 * @param certificateLife how long each certificate of the daemon's HTTP server is valid
 */
public record Network(
    String host,
    String advertisedHost,
    int httpPort,
    int busPort,
    int advertisedBusPort,
    int memberPort,
    boolean tls,
    Duration certificateLife) {
  public static final Duration DEFAULT_CERTIFICATE_LIFE = Duration.ofDays(90);

  public static final String LOOPBACK = "127.0.0.1";
  public static final String IPV6_LOOPBACK = "::1";
  public static final Network ANY_LOOPBACK_PORTS =
      new Network(LOOPBACK, LOOPBACK, 0, 0, 0, 0, false, DEFAULT_CERTIFICATE_LIFE);

  public static final int DEFAULT_HTTP_PORT = 7700;
  public static final int DEFAULT_BUS_PORT = 7701;
  public static final int DEFAULT_MEMBER_PORT = 7702;

  public static final int MAX_PORT = 65_535;

  public static final int CONNECT_TIMEOUT_MILLIS = 1000;

  private static final Pattern WILDCARD = Pattern.compile("[0.:\\[\\]]+|\\*");
  private static final Pattern HOST = Pattern.compile("[\\w.:%-]{1,253}");

  /**
   * Reads the {@code network} section of the settings. Ports that are not given come from {@code
   * defaults}.
   */
  public static Network read(Value value, Network defaults, Supplier<String> defaultHost) {
    Section network =
        value.section(
            "host",
            "advertisedHost",
            "httpPort",
            "busPort",
            "advertisedBusPort",
            "memberPort",
            "tls",
            "certificateLife");
    String host = network.text("host").map(Network::canonical).orElseGet(defaultHost);
    String advertised = network.text("advertisedHost").map(Network::canonical).orElse(host);
    if (WILDCARD.matcher(advertised).matches()) {
      throw network
          .at("advertisedHost")
          .refusal(
              advertised
                  + " is a wildcard, at which no ResourceManager or NodeManager can reach this host;"
                  + " set network.advertisedHost to an address of it that they can reach");
    }
    if (!isHost(host) || !isHost(advertised)) {
      throw value.refusal(
          "'host' and 'advertisedHost' each take a host's name or address, without a port");
    }
    if (!isLoopback(host) && !network.flag("tls", true)) {
      throw network.at("tls").refusal("beyond loopback, TLS cannot be switched off");
    }
    return new Network(
        host,
        advertised,
        network.integer("httpPort", 0, MAX_PORT, defaults.httpPort),
        network.integer("busPort", 0, MAX_PORT, defaults.busPort),
        network.integer("advertisedBusPort", 0, MAX_PORT, 0),
        network.integer("memberPort", 0, MAX_PORT, defaults.memberPort),
        network.flag("tls", !isLoopback(host)),
        network
            .get("certificateLife", SettingTypes.durationOfAtLeast(Duration.ofSeconds(10)))
            .orElse(DEFAULT_CERTIFICATE_LIFE));
  }

  /**
   * Returns the local address from which this host would reach another. The other host's name is
   * resolved, but nothing is sent to it.
   */
  public static String addressTowards(InetSocketAddress other) throws IOException {
    if (isLoopback(other.getHostString())) {
      return loopbackLike(other.getHostString());
    }
    try (DatagramSocket route = new DatagramSocket()) {
      route.connect(
          new InetSocketAddress(InetAddress.getByName(other.getHostString()), other.getPort()));
      return canonical(route.getLocalAddress().getHostAddress());
    }
  }

  /**
   * Returns this host's name. It is read from the kernel where possible, which avoids asking a name
   * server.
   */
  public static String hostName() {
    Path kernel = Path.of("/proc/sys/kernel/hostname");
    try {
      return Files.exists(kernel)
          ? Files.readAllLines(kernel).get(0).strip()
          : InetAddress.getLocalHost().getHostName();
    } catch (IOException e) {
      return "localhost";
    }
  }

  /** Reads {@code host:port}, without looking the host up. */
  public static InetSocketAddress parseAddress(String text) {
    Matcher address = Pattern.compile("\\[?(" + HOST + ")]?:(\\d{1,5})").matcher(text);
    if (!address.matches() || !isHost(address.group(1))) {
      throw new IllegalArgumentException(
          "'" + text + "' is not an address; write it like 10.0.0.1:7702 or [fd00::1]:7702");
    }
    return InetSocketAddress.createUnresolved(
        canonical(address.group(1)), Integer.parseInt(address.group(2)));
  }

  /**
   * Returns the short spelling of an IPv6 address, which browsers use too, without brackets. Any
   * other host is returned as it is.
   */
  public static String canonical(String host) {
    if (!NetUtil.isValidIpV6Address(host)) {
      return host;
    }
    String bare = StringUtils.strip(host, "[]");
    return bare.contains("%")
        ? bare
        : NetUtil.toAddressString(NetUtil.createInetAddressFromIpAddressString(bare));
  }

  public static String address(String host, int port) {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }

  public static String address(InetSocketAddress address) {
    return address(address.getHostString(), address.getPort());
  }

  public Network withHttpPort(int port) {
    return new Network(
        host, advertisedHost, port, busPort, advertisedBusPort, memberPort, tls, certificateLife);
  }

  public String httpUrl(int boundPort) {
    return (tls ? "https://" : "http://") + address(advertisedHost, boundPort);
  }

  /** The address at which processes on this host reach the daemon. */
  public String localAddress() {
    return WILDCARD.matcher(host).matches() ? loopbackLike(host) : host;
  }

  /**
   * Whether the text is a host name or address, and is neither a wildcard nor followed by a port.
   */
  public static boolean isReachableHost(String host) {
    return isHost(host) && !WILDCARD.matcher(host).matches();
  }

  private static boolean isHost(String host) {
    return HOST.matcher(host).matches()
        && (!host.contains(":") || NetUtil.isValidIpV6Address(host));
  }

  /** A socket of one IP version does not reach the other version's loopback address. */
  private static String loopbackLike(String host) {
    return host.contains(":") ? IPV6_LOOPBACK : LOOPBACK;
  }

  public static boolean isLoopback(String host) {
    return host.matches("127(\\.\\d{1,3}){3}")
        || host.equals(IPV6_LOOPBACK)
        || host.equals("localhost");
  }

  /** Whether the address's host says that nothing listens there. This blocks. */
  public static boolean refuses(InetSocketAddress address) {
    try {
      connect(address).close();
      return false;
    } catch (IOException e) {
      return e instanceof ConnectException;
    }
  }

  /** Looks the host up and connects to it. This blocks. */
  public static Socket connect(InetSocketAddress address) throws IOException {
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(
          new InetSocketAddress(address.getHostString(), address.getPort()),
          CONNECT_TIMEOUT_MILLIS);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  public Refusal cannotListen(String portKey, int port, Throwable cause) {
    return Refusal.failed(
        "cannot listen on %s: %s; change network.host or network.%s"
            .formatted(address(host, port), IoErrors.describe(cause), portKey));
  }

  /** Returns the port if it can be bound, or a free one for 0. */
  public int checkPort(String portKey, int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getByName(host))) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw cannotListen(portKey, port, e);
    }
  }
}
