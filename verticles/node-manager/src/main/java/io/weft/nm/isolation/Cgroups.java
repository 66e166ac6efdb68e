package io.weft.nm.isolation;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * One group's folder in each hierarchy, by controller. On v2 the only key is {@link #UNIFIED}, and
 * without cgroups there is no key. The folders are stored, since a restarted NodeManager may have
 * another base.
 */
public record Cgroups(@JsonValue Map<String, String> folders) {
  public static final Cgroups NONE = new Cgroups(Map.of());
  static final String UNIFIED = "unified";

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Cgroups {
    folders = Collections.unmodifiableSortedMap(new TreeMap<>(folders));
  }

  public Cgroups child(String name) {
    Map<String, String> children = new TreeMap<>(folders);
    children.replaceAll((controller, folder) -> folder + "/" + name);
    return new Cgroups(children);
  }

  Cgroups parent() {
    Map<String, String> parents = new TreeMap<>(folders);
    parents.replaceAll((controller, folder) -> folder.substring(0, folder.lastIndexOf('/')));
    return new Cgroups(parents);
  }

  Set<String> childNames() throws IOException {
    Set<String> names = new TreeSet<>();
    for (Path folder : distinctFolders()) {
      CgroupFiles.children(folder).forEach(child -> names.add(child.getFileName().toString()));
    }
    return names;
  }

  /**
   * The group in these groups. Without cgroups, the group polls for the processes whose marker
   * variable is {@code workDir}.
   */
  public ResourceGroup group(Path workDir, long memoryLimitBytes, ProcessTable processes) {
    return folders.isEmpty()
        ? new PolledTree(workDir.toString(), memoryLimitBytes, processes)
        : group();
  }

  /** Destroys every child group but those named. */
  public void sweep(Set<String> keep) throws IOException {
    Set<String> strays = childNames();
    strays.removeAll(keep);
    for (String stray : strays) {
      child(stray).group().destroy();
    }
  }

  /**
   * Removes these groups unless a container still lives in them, and returns whether they are gone.
   */
  public boolean removeIfEmpty() throws IOException {
    boolean gone = true;
    for (Path folder : distinctFolders()) {
      gone &= CgroupFiles.children(folder).isEmpty() && CgroupFiles.remove(folder);
    }
    return gone;
  }

  Optional<Path> folder(String controller) {
    return Optional.ofNullable(folders.get(controller)).map(Path::of);
  }

  /** Controllers that are mounted together share a folder. */
  List<Path> distinctFolders() {
    return folders.values().stream().distinct().map(Path::of).toList();
  }

  private ResourceGroup group() {
    return folder(UNIFIED).<ResourceGroup>map(CgroupV2::new).orElseGet(() -> new CgroupV1(this));
  }
}
