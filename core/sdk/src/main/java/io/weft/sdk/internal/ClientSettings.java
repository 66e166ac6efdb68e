package io.weft.sdk.internal;

import io.weft.api.Refusal;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Which cluster to talk to, and as whom. {@code config/client.yaml} explains the file.
 *
 * @param urls the ResourceManagers
 * @param token empty if none is set
 */
public record ClientSettings(List<URI> urls, String token) {
  public static final String FILE = "client.yaml";
  public static final String NO_CLUSTER =
      "no cluster is running or configured; start one with 'weft dev', or set WEFT_URL";
  private static final int MAX_PORT = 65_535;
  private static final int MAX_TOKEN_BYTES = 8000;

  /** Returns the folder that holds the user's settings and local cluster. */
  public static Path home() {
    return variable("WEFT_HOME", Path::of)
        .orElseGet(
            () ->
                Path.of(
                    variable("HOME", text -> text).orElse(System.getProperty("user.home")),
                    ".weft"))
        .toAbsolutePath()
        .normalize();
  }

  public static ClientSettings of(String urls, String token) {
    return new ClientSettings(urls(urls), token(token.strip()));
  }

  /**
   * Finds the settings. Environment variables come first, then the settings of a running {@code
   * weft dev}, and then the user's file.
   */
  public static Optional<ClientSettings> discover(Supplier<Optional<Path>> runningDev) {
    Optional<List<URI>> urls = variable("WEFT_URL", ClientSettings::urls);
    Optional<String> token = variable("WEFT_TOKEN", ClientSettings::token);
    if (urls.isPresent() && token.isPresent()) {
      return Optional.of(new ClientSettings(urls.get(), token.get()));
    }
    Path file = home().resolve(FILE);
    // The local cluster's token is never sent anywhere else.
    ClientSettings stored =
        runningDev
            .get()
            .map(ClientSettings::read)
            .filter(dev -> urls.map(dev::isAmong).orElse(true))
            .orElseGet(() -> Files.exists(file) ? read(file) : new ClientSettings(List.of(), ""));
    return Optional.of(new ClientSettings(urls.orElse(stored.urls), token.orElse(stored.token)))
        .filter(settings -> !settings.urls.isEmpty());
  }

  public static ClientSettings read(Path file) {
    Section settings = Documents.read(file).section("url", "token", "tokenFile");
    List<URI> urls =
        settings.at("url").items().stream()
            .flatMap(each -> each.as(ClientSettings::urls).stream())
            .toList();
    if (settings.find("token").isPresent() && settings.find("tokenFile").isPresent()) {
      throw settings.at("tokenFile").refusal("give 'token' or 'tokenFile', not both");
    }
    Optional<String> token =
        settings
            .get("token", ClientSettings::token)
            .or(
                () ->
                    settings.get(
                        "tokenFile", text -> tokenIn(TextFiles.pathBeside(file).apply(text))));
    return new ClientSettings(urls, token.orElse(""));
  }

  /** Keeps the token out of logs. */
  @Override
  public String toString() {
    return urls.toString();
  }

  private boolean isAmong(List<URI> wanted) {
    return wanted.stream()
        .map(url -> URI.create(url.toString().replace("//localhost:", "//127.0.0.1:")))
        .allMatch(urls::contains);
  }

  private static <T> Optional<T> variable(String name, Function<String, T> parser) {
    try {
      return Optional.ofNullable(System.getenv(name))
          .filter(value -> !value.isBlank())
          .map(String::strip)
          .map(parser);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(name + ": " + e.getMessage());
    }
  }

  private static List<URI> urls(String list) {
    return Stream.of(list.split(",", -1)).map(String::strip).map(ClientSettings::url).toList();
  }

  private static URI url(String text) {
    String problem = "'" + text + "' is not a cluster's URL; write it like http://10.0.0.1:7700";
    try {
      URI url = new URI((text.contains("://") ? text : "http://" + text).replaceFirst("/+$", ""));
      String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
      if (!scheme.matches("https?")
          || url.getHost() == null
          || url.getPort() > MAX_PORT
          || url.getQuery() != null
          || url.getFragment() != null) {
        throw new IllegalArgumentException(problem);
      }
      return new URI(scheme, null, url.getHost(), url.getPort(), url.getPath(), null, null);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  private static String tokenIn(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return token(TextFiles.decode(file.toString(), in.readNBytes(MAX_TOKEN_BYTES + 1)).strip());
    } catch (IOException e) {
      throw new IllegalArgumentException(file + ": " + IoErrors.cause(e), e);
    }
  }

  private static String token(String text) {
    if (!text.matches("\\p{Graph}{1," + MAX_TOKEN_BYTES + "}")) {
      throw new IllegalArgumentException("this is not a token; get one with 'weft token create'");
    }
    return text;
  }
}
