package io.weft.protocol.document;

import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.internal.Keys;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads and writes {@code image}, which is a name or a mapping. */
final class ImageFormat {
  /** Compose has these keys beside {@code image}. */
  private static final Set<String> OFTEN_MISPLACED = Set.of("entrypoint", "workdir", "workingdir");

  private ImageFormat() {}

  /** Reads the image of a task, a service or a master. Returns null if it names none. */
  static @Nullable Image readFrom(Section launch, SpecFormat.LocalFiles local) {
    return launch.find("image").map(value -> read(value, local)).orElse(null);
  }

  static void refuseMisplacedKeys(Value launch) {
    launch
        .entries()
        .forEach(
            (key, value) -> {
              if (OFTEN_MISPLACED.contains(Keys.plain(key))) {
                throw value.refusal(
                    "this belongs under 'image', as in image: {name: NAME, entrypoint: [PROGRAM], workdir: FOLDER}");
              }
            });
  }

  static Object write(Image image) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("name", image.name());
    Optional.ofNullable(image.archive()).ifPresent(file -> tree.put("sha256", file.sha256()));
    Optional.ofNullable(image.user()).ifPresent(user -> tree.put("user", user));
    Optional.ofNullable(image.password())
        .map(VariableFormat::writeSecret)
        .or(() -> Optional.ofNullable(image.storedPassword()).map(VariableFormat::writeStored))
        .ifPresent(password -> tree.put("password", password));
    Optional.ofNullable(image.entrypoint()).ifPresent(words -> tree.put("entrypoint", words));
    Optional.ofNullable(image.workdir()).ifPresent(folder -> tree.put("workdir", folder));
    return tree.size() == 1 ? image.name() : tree;
  }

  private static Image read(Value value, SpecFormat.LocalFiles local) {
    if (!value.isMapping()) {
      return value.as(name -> Image.parse(name, local::describe));
    }
    Section image = value.section("name", "sha256", "user", "password", "entrypoint", "workdir");
    Image named = named(image, local);
    Image withLogin = value.check(() -> withLogin(named, image, local));
    Image withProgram =
        image.at("entrypoint").check(() -> withLogin.withEntrypoint(entrypoint(value)));
    return image.get("workdir", withProgram::withWorkdir).orElse(withProgram);
  }

  /** With {@code sha256}, an archive is the upload of that hash, and no local file is read. */
  private static Image named(Section image, SpecFormat.LocalFiles local) {
    Optional<FileRef> upload =
        image.get("sha256", hash -> new FileRef("archive", hash.toLowerCase(Locale.ROOT), false));
    Function<String, FileRef> archives = path -> upload.orElseGet(() -> local.describe(path));
    Image named = image.require("name").as(name -> Image.parse(name, archives));
    if (upload.isPresent() && named.archive() == null) {
      throw image
          .at("sha256")
          .refusal("this is for an archive; write a digest as NAME@sha256:DIGEST");
    }
    return named;
  }

  private static Image withLogin(Image named, Section image, SpecFormat.LocalFiles local) {
    if (image.find("user").isEmpty() && image.find("password").isEmpty()) {
      return named;
    }
    Value user = image.require("user");
    Value password =
        image
            .find("password")
            .orElseThrow(
                () ->
                    user.refusal(
                        "this is the user at the registry, and needs a 'password'; a container always runs as its own user"));
    String name = user.text().strip();
    return VariableFormat.storedSecretIn(password)
        .map(secret -> named.withStoredLogin(name, VariableFormat.secretName(secret)))
        .orElseGet(
            () -> named.withLogin(name, VariableFormat.readSecret("PASSWORD", password, local)));
  }

  /** As in Docker, empty text clears the image's entrypoint. A {@link Section} would skip it. */
  private static @Nullable List<String> entrypoint(Value image) {
    return image.entries().entrySet().stream()
        .filter(entry -> Keys.plain(entry.getKey()).equals("entrypoint"))
        .map(Map.Entry::getValue)
        .filter(words -> words.isText() || !words.isBlank())
        .map(words -> words.isBlank() ? List.<String>of() : LaunchFormat.command(words))
        .findFirst()
        .orElse(null);
  }
}
