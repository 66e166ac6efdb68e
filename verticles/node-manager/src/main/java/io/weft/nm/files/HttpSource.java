package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cluster.host.Network;
import io.weft.nm.launch.LaunchFailure;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Socket;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Makes one attempt at an {@code http(s):} URL, as {@code curl --location} in the container would.
 * No connection or login is kept for another request. This blocks.
 */
final class HttpSource {
  private static final int MAX_REDIRECTS = 50;

  /** The bytes that a URL may not hold as they are. */
  private static final Pattern UNSAFE =
      Pattern.compile("[^!-~]|[\"<>\\\\^`{|}]|%(?!\\p{XDigit}{2})");

  /** Reads a reply's body. The length is negative if it is unknown. */
  interface Reader {
    void read(InputStream body, long length) throws IOException;
  }

  /** An answer that is worth another try, though not before the time that its server has named. */
  static final class Busy extends IOException {
    private static final long serialVersionUID = 1;

    final Duration retryAfter;

    Busy(String answer, Duration retryAfter) {
      super(answer);
      this.retryAfter = retryAfter;
    }
  }

  private final Proxies proxies;
  private final Connector connector;

  HttpSource(Proxies proxies, Connector connector) {
    this.proxies = proxies;
    this.connector = connector;
  }

  void get(Sources.Request request, Reader reader) throws IOException {
    URI first = URI.create(escaped(new String(request.url().getBytes(UTF_8), ISO_8859_1)));
    URI url = first;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      request.requireWanted();
      Proxies.Route route = proxies.routeFor(request.account(), request.env(), url);
      try (Socket socket = connector.connect(url, route, request.account());
          HttpReply reply = ask(connector.secure(socket, url), url, route, loginFor(url, first))) {
        int status = reply.status();
        String location = reply.header("Location");
        if (status == HttpURLConnection.HTTP_OK
            || status == HttpURLConnection.HTTP_NOT_AUTHORITATIVE) {
          reader.read(reply, reply.length());
          return;
        }
        if (status == Proxies.LOGIN_REQUIRED && route.forwards(url)) {
          throw route.loginRefused();
        }
        if (status / 100 != 3 || location == null) {
          throw failureOf(reply);
        }
        url = redirected(url, location);
      }
    }
    throw new LaunchFailure("it is redirected more than " + MAX_REDIRECTS + " times");
  }

  private static IOException failureOf(HttpReply reply) {
    String answer = "its server answered with HTTP " + reply.status();
    return reply.isWorthRetrying()
        ? new Busy(answer, reply.retryAfter())
        : new LaunchFailure(answer);
  }

  private static URI redirected(URI from, String location) throws LaunchFailure {
    try {
      // Java would drop the path's last part before a reference that is only a query.
      URI to =
          from.resolve(
              new URI((location.startsWith("?") ? from.getRawPath() : "") + escaped(location)));
      if (to.getHost() != null
          && to.getPort() <= Network.MAX_PORT
          && ("https".equalsIgnoreCase(to.getScheme())
              || from.getScheme().equalsIgnoreCase(to.getScheme()))) {
        return to;
      }
      throw new LaunchFailure("it is redirected to a URL of another kind");
    } catch (URISyntaxException e) {
      throw new LaunchFailure("it is redirected to a malformed URL");
    }
  }

  /** Each character of {@code bytes} is one byte, as in a header. */
  private static String escaped(String bytes) {
    return UNSAFE
        .matcher(bytes)
        .replaceAll(
            found ->
                "%" + HexFormat.of().withUpperCase().toHexDigits((byte) found.group().charAt(0)));
  }

  /** A password follows a redirect only to the server that it was given for. */
  private static @Nullable String loginFor(URI url, URI first) {
    boolean sameServer =
        url.getScheme().equalsIgnoreCase(first.getScheme())
            && url.getHost().equalsIgnoreCase(first.getHost())
            && url.getPort() == first.getPort();
    return url.getUserInfo() == null && sameServer ? first.getUserInfo() : url.getUserInfo();
  }

  private static HttpReply ask(Socket socket, URI url, Proxies.Route route, @Nullable String login)
      throws IOException {
    return HttpReply.to(socket, "GET " + targetOf(url, route), headersFor(url, route, login));
  }

  /** What follows the method in a request's first line. */
  static String targetOf(URI url, Proxies.Route route) {
    return (route.forwards(url) ? "http://" + serverOf(url) : "")
        + StringUtils.defaultIfEmpty(url.getRawPath(), "/")
        + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery());
  }

  /** The headers of every request, in a map that the caller may add to. */
  static Map<String, String> headersFor(URI url, Proxies.Route route, @Nullable String login) {
    Map<String, String> headers = new LinkedHashMap<>(Map.of("Host", serverOf(url)));
    headers.put("User-Agent", "weft");
    headers.put("Accept", "*/*");
    headers.put("Connection", "close");
    if (login != null) {
      headers.put("Authorization", Connector.basic(login));
    }
    if (route.forwards(url)) {
      headers.putAll(route.headers());
    }
    return headers;
  }

  private static String serverOf(URI url) {
    return url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
  }
}
