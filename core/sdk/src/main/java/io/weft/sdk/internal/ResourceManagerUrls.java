package io.weft.sdk.internal;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The URLs of the ResourceManagers that a client knows, in the order in which to try them. Change
 * the list on one context only.
 */
final class ResourceManagerUrls {
  private static final int MAX_LEARNED = 16;

  private final List<URI> urls = new CopyOnWriteArrayList<>();
  private final List<URI> given;
  private final boolean tls;

  /** With {@code tls}, an {@code http} URL is read as {@code https}. */
  ResourceManagerUrls(List<URI> given, boolean tls) {
    this.tls = tls;
    this.given = given.stream().map(this::secured).distinct().toList();
    urls.addAll(this.given);
  }

  List<URI> all() {
    return List.copyOf(urls);
  }

  void prefer(URI url) {
    urls.remove(url);
    urls.add(0, url);
  }

  void demote(URI url) {
    urls.remove(url);
    urls.add(url);
  }

  /**
   * Adds the URLs that a ResourceManager has named in a header. A cluster without TLS is all on one
   * host, so without TLS only URLs of a given host are trusted.
   */
  void learn(@Nullable String header) {
    for (String text : header == null ? new String[0] : header.split(",", MAX_LEARNED)) {
      if (text.matches("https?://(\\[[\\p{XDigit}:]+]|[A-Za-z0-9][A-Za-z0-9.-]*):\\d{1,5}")) {
        URI url = secured(URI.create(text));
        boolean trusted = tls || given.stream().anyMatch(each -> isSameHost(each, url));
        if (trusted
            && url.getHost() != null
            && !urls.contains(url)
            && urls.size() < given.size() + MAX_LEARNED) {
          urls.add(url);
        }
      }
    }
  }

  @Override
  public String toString() {
    return given.stream().map(URI::toString).collect(joining(", "));
  }

  private static boolean isSameHost(URI given, URI named) {
    return given.getHost().replace("localhost", "127.0.0.1").equals(named.getHost());
  }

  private URI secured(URI url) {
    return tls ? URI.create(url.toString().replaceFirst("^http:", "https:")) : url;
  }
}
