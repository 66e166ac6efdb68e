@NullMarked
package io.weft.cli.admin;

import org.jspecify.annotations.NullMarked;
