package io.weft.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.channel.ChannelHandler;
import io.netty.handler.ssl.SniHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.util.Mapping;
import io.weft.api.Expose;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The routes of one port, arranged for finding a request's route and a host's certificate. */
final class RouteTable {
  private static final int MAX_HELLO_BYTES = 32 << 10;
  private static final long HANDSHAKE_MILLIS = 10_000;

  private final Map<String, List<Upstream>> byHost = new HashMap<>();
  private final List<Upstream> forAnyHost = new ArrayList<>();
  private final Map<String, SslContext> certificates = new HashMap<>();
  private final List<String> problems = new ArrayList<>();
  private final Upstream first;

  /** The first route as it was when this table was made. Its {@link Upstream} follows updates. */
  private final Expose kind;

  private @Nullable SslContext defaultCertificate;

  /** Takes routes in the order of their keys, in which those for any host come first. */
  RouteTable(List<Upstream> upstreams) {
    first = upstreams.get(0);
    kind = first.route().expose();
    for (Upstream upstream : upstreams) {
      if (upstream.equals(first) || upstream.route().expose().canSharePortWith(kind)) {
        add(upstream);
      } else {
        problems.add(upstream.route() + " cannot share its port with " + first.route());
      }
    }
    Comparator<Upstream> longestFirst = Comparator.comparingInt(each -> -each.path().length());
    forAnyHost.sort(longestFirst);
    byHost.values().forEach(list -> list.sort(longestFirst));
  }

  private void add(Upstream upstream) {
    String host = upstream.route().expose().host();
    (host == null ? forAnyHost : byHost.computeIfAbsent(host, key -> new ArrayList<>()))
        .add(upstream);
    upstream.problem().ifPresent(problems::add);
    SslContext certificate = upstream.certificate();
    if (certificate != null) {
      defaultCertificate = requireNonNullElse(defaultCertificate, certificate);
      if (host != null) {
        certificates.putIfAbsent(host, certificate);
      }
    }
  }

  boolean isTcp() {
    return kind.protocol() == Expose.Protocol.TCP;
  }

  boolean hasTls() {
    return kind.tls() != null;
  }

  boolean hasCertificate() {
    return defaultCertificate != null;
  }

  Optional<String> problem() {
    return problems.stream().findFirst();
  }

  ChannelHandler newTlsHandler() {
    SslContext fallback = requireNonNull(defaultCertificate);
    Mapping<String, SslContext> choice = name -> certificates.getOrDefault(name, fallback);
    return new SniHandler(choice, MAX_HELLO_BYTES, HANDSHAKE_MILLIS);
  }

  /** The only route of a TCP port. */
  Upstream only() {
    return first;
  }

  /** Finds the route for a {@code Host} header and a normalised path. */
  @Nullable Upstream find(String authority, String path) {
    List<Upstream> named = byHost.isEmpty() ? null : byHost.get(hostOf(authority));
    Upstream exact = named == null ? null : longestMatch(named, path);
    return exact != null ? exact : longestMatch(forAnyHost, path);
  }

  private static String hostOf(String authority) {
    int colon = authority.indexOf(':');
    int end = colon < 0 ? authority.length() : colon;
    return authority
        .substring(0, authority.startsWith(".", end - 1) ? end - 1 : end)
        .toLowerCase(Locale.ROOT);
  }

  private static @Nullable Upstream longestMatch(List<Upstream> candidates, String path) {
    for (Upstream candidate : candidates) {
      String prefix = candidate.path();
      if (prefix.length() == 1
          || (path.startsWith(prefix)
              && (path.length() == prefix.length() || path.charAt(prefix.length()) == '/'))) {
        return candidate;
      }
    }
    return null;
  }
}
