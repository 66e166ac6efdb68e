package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Connects to a URL's server as a container's user, directly or through a proxy. The server's name
 * is looked up once, so the address that is checked is the one that is used. This blocks.
 */
final class Connector {
  private static final int TIMEOUT_MILLIS = (int) Duration.ofSeconds(30).toMillis();

  private static final int MAX_ADDRESSES_TRIED = 8;

  interface Resolver {
    InetAddress[] addressesOf(String host) throws UnknownHostException;
  }

  /** Makes the unconnected socket for each address that is tried. */
  interface Sockets {
    Socket create() throws IOException;
  }

  private final Resolver resolver;
  private final TrustManager @Nullable [] trust;
  private @Nullable SSLContext tls;

  /** Without {@code trust}, servers' certificates are checked against Java's trust store. */
  Connector(Resolver resolver, TrustManager @Nullable [] trust) {
    this.resolver = resolver;
    this.trust = trust;
  }

  static boolean isSecure(URI url) {
    return url.getScheme().equalsIgnoreCase("https");
  }

  static String basic(String login) {
    return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  /** Escapes text for a URL's login or query. */
  static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** Returns a socket that leads to the server, or for {@code http:} perhaps to an HTTP proxy. */
  Socket connect(URI url, Proxies.Route route, @Nullable Account account) throws IOException {
    return connect(url, route, () -> UserSocket.of(account), TIMEOUT_MILLIS);
  }

  /** As the method above, where each address gets {@code connectMillis} to answer. */
  Socket connect(URI url, Proxies.Route route, Sockets sockets, int connectMillis)
      throws IOException {
    int port = url.getPort() >= 0 ? url.getPort() : isSecure(url) ? 443 : 80;
    List<InetAddress> addresses = allowedAddresses(url.getHost(), route);
    if (route.isDirect()) {
      return firstThatAnswers(addresses, port, sockets, connectMillis);
    }
    InetSocketAddress proxy = (InetSocketAddress) route.proxy().address();
    Socket socket =
        firstThatAnswers(
            List.of(resolver.addressesOf(proxy.getHostString())),
            proxy.getPort(),
            sockets,
            connectMillis);
    try {
      if (route.proxy().type() == Proxy.Type.SOCKS) {
        Socks5.connect(socket, route, url.getHost(), addresses, port);
      } else if (isSecure(url)) {
        openTunnel(socket, route, url.getHost() + ":" + port);
      }
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /** Adds TLS if the URL asks for it. The certificate must bear the URL's name. */
  Socket secure(Socket socket, URI url) throws IOException {
    if (!isSecure(url)) {
      return socket;
    }
    SSLSocket secured =
        (SSLSocket)
            tls()
                .getSocketFactory()
                .createSocket(
                    socket,
                    StringUtils.strip(url.getHost(), "[]"),
                    url.getPort() >= 0 ? url.getPort() : 443,
                    true);
    SSLParameters parameters = secured.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secured.setSSLParameters(parameters);
    secured.startHandshake();
    return secured;
  }

  /** Java's default context would show servers the daemon's client certificate, if it has one. */
  private synchronized SSLContext tls() throws IOException {
    if (tls == null) {
      try {
        SSLContext made = SSLContext.getInstance("TLS");
        made.init(null, trust, null);
        tls = made;
      } catch (GeneralSecurityException e) {
        throw new IOException("its node cannot set up TLS: " + e.getMessage(), e);
      }
    }
    return tls;
  }

  /** Clouds hand out a host's credentials at link-local addresses. */
  private List<InetAddress> allowedAddresses(String host, Proxies.Route route) throws IOException {
    try {
      List<InetAddress> addresses = List.of(resolver.addressesOf(host));
      if (addresses.stream().anyMatch(InetAddress::isLinkLocalAddress)) {
        throw new LaunchFailure("nodes fetch nothing from a link-local address");
      }
      return addresses;
    } catch (UnknownHostException e) {
      // Often only the proxy can look up the names of the outside world.
      if (route.isDirect()) {
        throw e;
      }
      return List.of();
    }
  }

  private static Socket firstThatAnswers(
      List<InetAddress> addresses, int port, Sockets sockets, int connectMillis)
      throws IOException {
    for (int index = 0; ; index++) {
      Socket socket = sockets.create();
      try {
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.connect(new InetSocketAddress(addresses.get(index), port), connectMillis);
        return socket;
      } catch (IOException e) {
        socket.close();
        if (index + 1 == Math.min(addresses.size(), MAX_ADDRESSES_TRIED)) {
          throw e;
        }
      }
    }
  }

  private static void openTunnel(Socket socket, Proxies.Route route, String server)
      throws IOException {
    Map<String, String> headers = new LinkedHashMap<>(Map.of("Host", server));
    headers.putAll(route.headers());
    try (HttpReply reply = HttpReply.to(socket, "CONNECT " + server, headers)) {
      if (reply.status() == Proxies.LOGIN_REQUIRED) {
        throw route.loginRefused();
      }
      if (reply.status() / 100 != 2) {
        throw new IOException("its node's proxy answered with HTTP " + reply.status());
      }
    }
  }
}
