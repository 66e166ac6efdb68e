package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.nm.launch.LaunchFailure;
import java.io.IOException;
import java.io.InputStream;
import java.net.Authenticator;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.PasswordAuthentication;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Makes one attempt at an {@code http(s):} URL, as {@code curl --location} would. This blocks. */
final class HttpSource {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int MAX_REDIRECTS = 50;
  private static final int TOO_MANY_REQUESTS = 429;

  /** The bytes that a URL may not hold as they are. */
  private static final Pattern UNSAFE =
      Pattern.compile("[^!-~]|[\"<>\\\\^`{|}]|%(?!\\p{XDigit}{2})");

  static {
    // By default the JDK sends no Basic password to a proxy for https, which curl does.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
  }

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

  HttpSource(Proxies proxies) {
    this.proxies = proxies;
  }

  /**
   * Whether the address is link-local, which is where clouds hand out a host's credentials. A
   * firewall that keeps users from those addresses usually lets root, and so the NodeManager,
   * through.
   */
  static boolean isOffLimits(InetAddress address) {
    return address.isLinkLocalAddress();
  }

  void get(URI source, Reader reader) throws IOException {
    URI first = URI.create(escaped(new String(source.toString().getBytes(UTF_8), ISO_8859_1)));
    URI url = first;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      HttpURLConnection connection = open(url, loginFor(url, first));
      try {
        int status = connection.getResponseCode();
        String location = connection.getHeaderField("Location");
        if (status == HttpURLConnection.HTTP_OK
            || status == HttpURLConnection.HTTP_NOT_AUTHORITATIVE) {
          reader.read(
              new LowSpeedLimit(connection.getInputStream(), System::nanoTime),
              connection.getContentLengthLong());
          return;
        }
        if (status / 100 != 3 || location == null) {
          throw failureOf(status, connection);
        }
        url = redirected(url, location);
      } finally {
        connection.disconnect();
      }
    }
    throw new LaunchFailure("it is redirected more than " + MAX_REDIRECTS + " times");
  }

  private static IOException failureOf(int status, HttpURLConnection reply) {
    String answer = "its server answered with HTTP " + status;
    if (status < HttpURLConnection.HTTP_INTERNAL_ERROR
        && status != HttpURLConnection.HTTP_CLIENT_TIMEOUT
        && status != TOO_MANY_REQUESTS) {
      return new LaunchFailure(answer);
    }
    // The header holds seconds or a date.
    int seconds = reply.getHeaderFieldInt("Retry-After", -1);
    return new Busy(
        answer,
        seconds >= 0
            ? Duration.ofSeconds(seconds)
            : Duration.ofMillis(
                reply.getHeaderFieldDate("Retry-After", 0) - System.currentTimeMillis()));
  }

  private static URI redirected(URI from, String location) throws LaunchFailure {
    try {
      // Java would drop the path's last part before a reference that is only a query.
      URI to =
          from.resolve(
              new URI((location.startsWith("?") ? from.getRawPath() : "") + escaped(location)));
      if (to.getHost() != null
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

  private HttpURLConnection open(URI url, @Nullable String login) throws IOException {
    Proxies.Route route = proxies.routeTo(url);
    requireAllowed(url.getHost(), route);
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(route.proxy());
    connection.setInstanceFollowRedirects(false);
    connection.setConnectTimeout((int) TIMEOUT.toMillis());
    connection.setReadTimeout((int) TIMEOUT.toMillis());
    connection.setRequestProperty("Accept", "*/*");
    if (login != null) {
      connection.setRequestProperty(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }
    if (route.login() != null) {
      connection.setAuthenticator(new ProxyLogin(route.login()));
    }
    return connection;
  }

  private static void requireAllowed(String host, Proxies.Route route) throws IOException {
    try {
      if (Stream.of(InetAddress.getAllByName(host)).anyMatch(HttpSource::isOffLimits)) {
        throw new LaunchFailure("nodes fetch nothing from a link-local address");
      }
    } catch (UnknownHostException e) {
      // Often only the proxy can look up the names of the outside world.
      if (route.isDirect()) {
        throw e;
      }
    }
  }

  /** Answers the proxy's challenge, and never a server's. */
  private static final class ProxyLogin extends Authenticator {
    private final String login;

    ProxyLogin(String login) {
      this.login = login;
    }

    @Override
    protected @Nullable PasswordAuthentication getPasswordAuthentication() {
      return getRequestorType() == RequestorType.PROXY
          ? new PasswordAuthentication(
              StringUtils.substringBefore(login, ':'),
              StringUtils.substringAfter(login, ':').toCharArray())
          : null;
    }
  }
}
