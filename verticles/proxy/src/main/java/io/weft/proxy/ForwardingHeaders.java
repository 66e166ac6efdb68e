package io.weft.proxy;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The headers that tell an instance about one client's connection. */
final class ForwardingHeaders {
  private static final AsciiString FOR = AsciiString.cached("X-Forwarded-For");
  private static final AsciiString PROTO = AsciiString.cached("X-Forwarded-Proto");
  private static final AsciiString HOST = AsciiString.cached("X-Forwarded-Host");
  private static final AsciiString PORT = AsciiString.cached("X-Forwarded-Port");
  private static final AsciiString FORWARDED = AsciiString.cached("Forwarded");
  private static final AsciiString REAL_IP = AsciiString.cached("X-Real-IP");

  /** Servers in the CGI tradition read an underscore as a hyphen. */
  private static final Pattern CLAIM =
      Pattern.compile("(?i)forwarded|x[-_]forwarded([-_].*)?|x[-_]real[-_]ip");

  private final InetAddress client;
  private final InetSocketAddress local;
  private final AsciiString address;
  private final AsciiString port;
  private final AsciiString scheme;
  private String lastHost = "";
  private AsciiString element = AsciiString.EMPTY_STRING;

  ForwardingHeaders(InetAddress client, InetSocketAddress local, boolean tls) {
    this.local = local;
    this.client = client;
    this.address = AsciiString.of(NetUtil.toAddressString(client));
    this.port = AsciiString.of(Integer.toString(local.getPort()));
    this.scheme = (tls ? HttpScheme.HTTPS : HttpScheme.HTTP).name();
  }

  void addTo(HttpHeaders headers, String namedHost, TrustedProxies trusted) {
    String host = namedHost;
    if (host.isEmpty()) {
      // HTTP/1.0 needs no host, and the instance's HTTP/1.1 does.
      host = NetUtil.toSocketAddressString(local);
      headers.set(HttpHeaderNames.HOST, host);
    }
    if (trusted.contains(client)) {
      extend(headers, host, trusted);
      return;
    }
    removeClaims(headers);
    headers
        .set(FOR, address)
        .set(PROTO, scheme)
        .set(HOST, host)
        .set(PORT, port)
        .set(FORWARDED, elementFor(host))
        .set(REAL_IP, address);
  }

  /** Adds this hop to the lists, and fills in what the trusted proxy has left out. */
  private void extend(HttpHeaders headers, String host, TrustedProxies trusted) {
    append(headers, FOR, address);
    append(headers, FORWARDED, elementFor(host));
    // A balancer that does not set this header passes on what its client has claimed.
    headers.set(REAL_IP, trusted.clientIn(headers.get(FOR)));
    Map.of(PROTO, scheme, HOST, host, PORT, port)
        .forEach(
            (name, value) -> {
              if (!headers.contains(name)) {
                headers.set(name, value);
              }
            });
  }

  private static void append(HttpHeaders headers, AsciiString name, AsciiString value) {
    List<String> values = new ArrayList<>(headers.getAll(name));
    values.removeIf(String::isEmpty);
    values.add(value.toString());
    headers.set(name, String.join(", ", values));
  }

  static void removeClaims(HttpHeaders headers) {
    List<CharSequence> claims = new ArrayList<>();
    Iterator<Map.Entry<CharSequence, CharSequence>> all = headers.iteratorCharSequence();
    while (all.hasNext()) {
      CharSequence name = all.next().getKey();
      char initial = Character.toLowerCase(name.charAt(0));
      if ((initial == 'x' || initial == 'f') && CLAIM.matcher(name).matches()) {
        claims.add(name);
      }
    }
    claims.forEach(headers::remove);
  }

  private AsciiString elementFor(String host) {
    if (element.isEmpty() || !host.equals(lastHost)) {
      String node = client instanceof Inet6Address ? "\"[" + address + "]\"" : address.toString();
      lastHost = host;
      element = AsciiString.of("for=" + node + ";host=\"" + host + "\";proto=" + scheme);
    }
    return element;
  }
}
