package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Consumer;
import java.util.logging.Level;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.logging.LoggingPreferences;

/** The system's Chromium, which can reach nothing but loopback. */
public final class Browser implements AutoCloseable {
  private final ChromeDriver driver;

  public Browser() {
    LoggingPreferences logs = new LoggingPreferences();
    logs.enable(LogType.BROWSER, Level.WARNING);
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Needs.program("chromium").toFile())
            .addArguments(
                "--headless",
                "--window-size=1400,1000",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // Chromium refuses to start as root with its sandbox.
    }
    options.setCapability("goog:loggingPrefs", logs);
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(Needs.program("chromedriver").toFile())
                .build(),
            options);
  }

  public ChromeDriver driver() {
    return driver;
  }

  public void signIn(Api api) {
    driver.get(api.url());
    type("token", api.token());
    click("Sign in");
    sees("aside", "Live");
  }

  /** The text of each element that a selector finds. */
  public List<String> texts(String selector) {
    return ((List<?>)
            driver.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)",
                selector))
        .stream().map(String::valueOf).toList();
  }

  /** Waits until one of the elements that a selector finds has all these texts. */
  public void sees(String selector, String... texts) {
    Eventually.holds(
        () ->
            assertThat(texts(selector))
                .as(() -> selector + " in " + texts("body"))
                .anySatisfy(text -> assertThat(text).contains(texts)));
  }

  /** Clicks the link or button with this text. One in a dialog comes first. */
  public void click(String text) {
    String control = "//*[self::a or self::button][normalize-space(text())='" + text + "']";
    use(By.xpath("//dialog" + control + " | /html[not(.//dialog)]" + control), WebElement::click);
  }

  /** Clicks a button, and then the one of the same name that confirms it. */
  public void confirm(String action, String... fields) {
    click(action);
    sees("dialog[open]", action);
    for (int at = 0; at < fields.length; at += 2) {
      type(fields[at], fields[at + 1]);
    }
    click(action);
    Eventually.holds(() -> assertThat(texts("dialog")).isEmpty());
  }

  /** The field is found by its name or its label. */
  public void type(String field, String text) {
    use(
        By.cssSelector("[name='%1$s'], input[aria-label='%1$s']".formatted(field)),
        element -> {
          if (!"file".equals(element.getDomAttribute("type"))) {
            element.sendKeys(Keys.chord(Keys.CONTROL, "a"));
          }
          element.sendKeys(text);
        });
  }

  /** The console's errors and warnings since the last call. */
  public List<String> complaints() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }

  /** A live page may replace an element between its finding and its use. */
  private void use(By locator, Consumer<WebElement> action) {
    Eventually.holds(
        () -> {
          try {
            action.accept(driver.findElement(locator));
          } catch (WebDriverException e) {
            throw new AssertionError(locator + " in " + texts("body"), e);
          }
        });
  }
}
