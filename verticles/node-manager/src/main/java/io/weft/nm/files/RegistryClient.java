package io.weft.nm.files;

import static io.weft.nm.files.Connector.encoded;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Image;
import io.weft.api.ImageReference;
import io.weft.nm.images.Registries;
import io.weft.protocol.Codec;
import io.weft.protocol.document.IoErrors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks a registry for a tag's digest with one {@code HEAD}, on a connection that is kept for the
 * next job. A run of skopeo takes as long as a whole task, and Docker Hub counts it as a pull. Only
 * the plain case is handled here, and all others are left to skopeo. This blocks.
 *
 * <p>A client serves one user, repository and login.
 */
final class RegistryClient implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryClient.class);
  private static final int TIMEOUT_MILLIS = 3000;
  private static final int MAX_TOKEN_BYTES = 1 << 16;
  private static final Pattern PARAMETER = Pattern.compile("\\b(realm|service)=\"([^\"]*)\"");
  private static final String MANIFEST_TYPES =
      String.join(
          ", ",
          "application/vnd.oci.image.index.v1+json",
          "application/vnd.oci.image.manifest.v1+json",
          "application/vnd.docker.distribution.manifest.list.v2+json",
          "application/vnd.docker.distribution.manifest.v2+json");

  private record Answer(int status, String digest, String challenge) {}

  private final Proxies proxies;
  private final Connector connector;
  private volatile @Nullable Socket connection;
  private volatile boolean closed;
  private @Nullable String authorization;

  RegistryClient(Proxies proxies, Connector connector) {
    this.proxies = proxies;
    this.connector = connector;
  }

  /** The digest that the registry gives for the image's tag now, if it simply gives one. */
  synchronized Optional<String> digestOf(Image image, Sources.Request asker) {
    try {
      URI url = urlOf(requireNonNull(image.reference()));
      Answer answer = head(url, asker);
      if (answer.status() == HttpURLConnection.HTTP_UNAUTHORIZED) {
        authorization = authorize(answer.challenge(), image, asker);
        answer = head(url, asker);
      }
      return Optional.of(answer.digest()).filter(digest -> digest.matches("sha256:[0-9a-f]{64}"));
    } catch (IOException | IllegalArgumentException e) {
      LOG.debug("skopeo has to look up {}: {}", image, IoErrors.describe(e));
      disconnect();
      return Optional.empty();
    } finally {
      if (closed) {
        disconnect();
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  private static URI urlOf(ImageReference image) {
    return URI.create(
        "%s://%s/v2/%s/manifests/%s"
            .formatted(
                Registries.isLoopback(image.registry()) ? "http" : "https",
                image.registry().equals("docker.io") ? "registry-1.docker.io" : image.registry(),
                image.repository(),
                image.tag()));
  }

  private Answer head(URI url, Sources.Request asker) throws IOException {
    asker.requireWanted();
    Socket kept = connection;
    if (kept != null) {
      try {
        return head(url, kept);
      } catch (IOException closedByRegistry) {
        disconnect();
      }
    }
    // Like skopeo, this takes no proxy to a registry on loopback.
    Proxies.Route route =
        Connector.isSecure(url)
            ? proxies.routeFor(asker.account(), asker.env(), url)
            : new Proxies.Route(Proxy.NO_PROXY, null);
    Socket plain =
        connector.connect(url, route, () -> UserSocket.of(asker.account()), TIMEOUT_MILLIS);
    connection = plain;
    plain.setSoTimeout(TIMEOUT_MILLIS);
    Socket secured = connector.secure(plain, url);
    connection = secured;
    return head(url, secured);
  }

  private Answer head(URI url, Socket socket) throws IOException {
    Map<String, String> headers = new LinkedHashMap<>(Map.of("Host", url.getRawAuthority()));
    headers.put("User-Agent", "weft");
    headers.put("Accept", MANIFEST_TYPES);
    if (authorization != null) {
      headers.put("Authorization", authorization);
    }
    try (HttpReply reply = HttpReply.to(socket, "HEAD " + url.getRawPath(), headers)) {
      String digest =
          reply.status() == HttpURLConnection.HTTP_OK
              ? reply.header("Docker-Content-Digest")
              : null;
      return new Answer(
          reply.status(),
          requireNonNullElse(digest, ""),
          requireNonNullElse(reply.header("WWW-Authenticate"), ""));
    }
  }

  /** Answers a challenge with the login itself, or with a token from the server that it names. */
  private String authorize(String challenge, Image image, Sources.Request asker)
      throws IOException {
    if (challenge.matches("(?i)basic\\b.*") && image.user() != null) {
      return Connector.basic(image.user() + ":" + image.password());
    }
    if (!challenge.matches("(?i)bearer\\b.*")) {
      throw new IOException("the registry asks for a login");
    }
    Sources.Request request =
        new Sources.Request(
            tokenUrl(challenge, image), asker.user(), asker.account(), asker.env(), asker.wanted());
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    new HttpSource(proxies, connector)
        .get(request, (in, length) -> body.write(in.readNBytes(MAX_TOKEN_BYTES)));
    JsonNode reply = Codec.decode(body.toByteArray(), JsonNode.class);
    String token = reply.path("token").asText(reply.path("access_token").asText());
    if (!token.matches("[!-~]+")) {
      throw new IOException("the registry gives no token");
    }
    return "Bearer " + token;
  }

  private static String tokenUrl(String challenge, Image image) throws IOException {
    Map<String, String> given = new HashMap<>();
    PARAMETER.matcher(challenge).results().forEach(each -> given.put(each.group(1), each.group(2)));
    ImageReference reference = requireNonNull(image.reference());
    URI realm = URI.create(given.getOrDefault("realm", ""));
    if (realm.getHost() == null
        || realm.getRawQuery() != null
        || !(Connector.isSecure(realm) || Registries.isLoopback(reference.registry()))) {
      throw new IOException("the registry names no secure server for tokens");
    }
    String login =
        image.user() == null
            ? ""
            : encoded(image.user()) + ":" + encoded(requireNonNull(image.password())) + "@";
    return "%s://%s%s%s?service=%s&scope=repository:%s:pull"
        .formatted(
            realm.getScheme(),
            login,
            realm.getRawAuthority(),
            realm.getRawPath(),
            encoded(given.getOrDefault("service", "")),
            reference.repository());
  }

  private void disconnect() {
    IOUtils.closeQuietly(connection);
    connection = null;
  }
}
