package io.weft.sdk.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.api.Refusal;
import io.weft.protocol.Digests;
import io.weft.protocol.archive.Unpacker;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A folder on the user's disk that receives an app's outputs, as {@code GROUP/INDEX}. Fetching
 * never replaces a file, and never mixes one run's results with another's. These calls block.
 */
public record OutputFolder(Path root) {
  public static String groupOf(SavedFiles saved) {
    return saved.folder().substring(0, saved.folder().lastIndexOf('/'));
  }

  /**
   * Returns the outputs in the order in which to fetch them. Outputs that are already in the folder
   * come first, so that a difference is found before anything is written.
   *
   * @param outputs all outputs of each group that is wanted
   */
  public List<SavedFiles> plan(List<SavedFiles> outputs) throws IOException {
    Set<String> own = outputs.stream().map(SavedFiles::folder).collect(Collectors.toSet());
    for (String group : outputs.stream().map(OutputFolder::groupOf).distinct().toList()) {
      for (String task : tasksIn(group)) {
        if (!own.contains(task)) {
          throw conflictAt(task);
        }
      }
    }
    return outputs.stream()
        .sorted(Comparator.comparing(saved -> Files.notExists(root.resolve(saved.folder()))))
        .toList();
  }

  /** Returns the existing folders of a group's tasks, as {@code GROUP/INDEX}. */
  public List<String> tasksIn(String group) throws IOException {
    if (!Files.isDirectory(root.resolve(group))) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(root.resolve(group))) {
      return entries
          .map(entry -> String.valueOf(entry.getFileName()))
          .filter(name -> name.matches("\\d+"))
          .sorted()
          .map(index -> group + "/" + index)
          .toList();
    }
  }

  /** Makes a hidden folder for a download, on the disk to which its files will be moved. */
  Path createStaging() throws IOException {
    return Files.createTempDirectory(Files.createDirectories(root), ".weft-fetch-");
  }

  /** Unpacks a zip beside itself, and then moves the task's folder into place whole. */
  void install(SavedFiles saved, Path zip) throws IOException {
    if (!Digests.sha256(zip).equals(saved.sha256())) {
      throw new IOException("the outputs of " + saved.folder() + " arrived damaged");
    }
    Path staged = Files.createDirectory(zip.resolveSibling("files"));
    Zips.unpack(zip, "", new Unpacker(staged));
    Path target = new Unpacker(root).place(saved.folder());
    if (Files.notExists(target, NOFOLLOW_LINKS)) {
      Files.move(staged, target);
    } else if (!areAlike(staged, target)) {
      throw conflictAt(saved.folder());
    }
  }

  private Refusal conflictAt(String task) {
    return new Refusal(
        Refusal.Kind.CONFLICT,
        root.resolve(task) + " holds other results; remove it, or choose another folder");
  }

  private static boolean areAlike(Path one, Path other) throws IOException {
    List<Path> names = namesBelow(one);
    if (!names.equals(namesBelow(other))) {
      return false;
    }
    for (Path name : names) {
      if (!isSameEntry(one.resolve(name), other.resolve(name))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isSameEntry(Path one, Path other) throws IOException {
    if (Files.isSymbolicLink(one)) {
      return Files.isSymbolicLink(other)
          && Files.readSymbolicLink(one).equals(Files.readSymbolicLink(other));
    }
    return Files.isDirectory(one)
        ? Files.isDirectory(other, NOFOLLOW_LINKS)
        : Files.isRegularFile(other, NOFOLLOW_LINKS) && Files.mismatch(one, other) < 0;
  }

  private static List<Path> namesBelow(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.map(folder::relativize).sorted().toList();
    }
  }
}
