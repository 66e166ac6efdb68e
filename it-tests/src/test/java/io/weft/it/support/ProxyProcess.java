package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.proxy.ProxyMain;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The process of a node's proxy, as Linux sees it. */
public record ProxyProcess(ProcessHandle process) {
  /** Finds the proxy of a cluster with one node. */
  public static ProxyProcess of(Weft weft) {
    List<ProcessHandle> found =
        Processes.workingIn(weft.path("")).stream()
            .filter(
                each -> Processes.read(each, "cmdline").endsWith(ProxyMain.class.getName() + "\0"))
            .filter(each -> each.info().command().orElse("").endsWith("java"))
            .toList();
    assertThat(found).as("proxies").hasSize(1);
    return new ProxyProcess(found.get(0));
  }

  /** The most resident memory that it has had. */
  public double peakMebibytes() {
    Matcher peak =
        Pattern.compile("VmHWM:\\s+(\\d+) kB").matcher(Processes.read(process, "status"));
    assertThat(peak.find()).as("the proxy is running").isTrue();
    return Long.parseLong(peak.group(1)) / 1024.0;
  }
}
