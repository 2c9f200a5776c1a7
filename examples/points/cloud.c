#include "cloud.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVENTED_POINTS = 4000000, LINE_BYTES = 4096, FIRST_ROOM = 1024 };

static const char blanks[] = " \t";

typedef struct reader {
    FILE *file;
    const char *path;
    size_t line_number;
    size_t room;          /* the points that the cloud has memory for */
    int columns, axes[3]; /* how many a line has, and which are x, y and z */
} reader;

typedef struct line_fields {
    char *text[LINE_BYTES];
    int count, filled; /* all of them, and those up to the last that is not empty */
} line_fields;

static bool reserve(point_cloud *cloud, size_t count)
{
    points_point *points = realloc(cloud->points, count * sizeof *points);
    if (!points) {
        (void)fprintf(stderr, "error: no memory for %zu points\n", count);
        return false;
    }
    cloud->points = points;
    return true;
}

bool cloud_invent(point_cloud *cloud)
{
    if (!reserve(cloud, INVENTED_POINTS))
        return false;
    for (cloud->count = 0; cloud->count < INVENTED_POINTS; cloud->count++) {
        const double t = (double)cloud->count / INVENTED_POINTS;
        cloud->points[cloud->count] =
            (points_point){100 + 10 * t * cos(40 * t), -50 + 10 * t * sin(40 * t), 30 * t};
    }
    return true;
}

static void start_error(const reader *in)
{
    (void)fprintf(stderr, "%s:%zu: error: ", in->path, in->line_number);
}

/* Reads the next line, which is empty at the end of the file. */
static bool read_line(reader *in, char line[LINE_BYTES])
{
    size_t length = 0;
    in->line_number++;
    for (int c = getc(in->file); c != EOF && c != '\n'; c = getc(in->file)) {
        if (c == '\r') {
            const int next = getc(in->file);
            if (next != EOF && next != '\n')
                (void)ungetc(next, in->file);
            break;
        }
        if (c == '\0' || length == LINE_BYTES - 1) {
            start_error(in);
            (void)fputs(c ? "the line is too long\n" : "this is not ASCII or UTF-8 text\n", stderr);
            return false;
        }
        line[length++] = (char)c;
    }
    line[length] = '\0';
    if (ferror(in->file))
        (void)fprintf(stderr, "%s: error: %s\n", in->path, strerror(errno));
    return !ferror(in->file);
}

/* A spreadsheet's #N/A, #REF! or #NAME? is a bad value, and no comment. */
static void cut_comment(char *text)
{
    char *slashes = strstr(text, "//");
    if (slashes)
        *slashes = '\0';
    for (char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#')) {
        const size_t word = strspn(hash + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
        const bool shouted = word > 0 && (hash[word + 1] == '!' || hash[word + 1] == '?');
        if (!shouted && strncmp(hash, "#N/A", 4) != 0) {
            *hash = '\0';
            return;
        }
    }
}

/* Takes blanks and quotes off both ends. */
static char *trim(char *text)
{
    text += strspn(text, " \t\"");
    for (size_t length = strlen(text); length > 0 && strchr(" \t\"", text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

/* A line has one kind of separator, so a decimal comma is never taken for one among others. */
static void split(char *text, line_fields *fields)
{
    const char *separators = strchr(text, ';') ? ";" : strchr(text, ',') ? "," : blanks;
    fields->count = fields->filled = 0;
    for (bool more = true; more;) {
        char *end = text + strcspn(text, separators);
        more = *end != '\0';
        *end = '\0';
        text = trim(text);
        if (*text || separators != blanks)
            fields->text[fields->count++] = text;
        if (*text)
            fields->filled = fields->count;
        text = end + 1;
    }
}

/* Good or bad: "1,5" and "nan" are, but "3D" and "information" are words. */
static bool is_number(const char *text)
{
    char *end = NULL;
    (void)strtod(text, &end);
    return end != text && !isalpha((unsigned char)*end);
}

/* True of a line with no number in it. If it names x, y and z, they choose the columns. */
static bool read_heading(reader *in, const line_fields *fields)
{
    int axes[3] = {-1, -1, -1};
    for (int k = fields->filled - 1; k >= 0; k--) {
        const char *name = fields->text[k];
        if (is_number(name))
            return false;
        const int axis = tolower((unsigned char)*name) - 'x';
        if (axis >= 0 && axis < 3 && strchr("([", name[1 + strspn(name + 1, blanks)]))
            axes[axis] = k; /* the letter alone, or with a unit in brackets */
    }
    if (axes[0] >= 0 && axes[1] >= 0 && axes[2] >= 0) {
        memcpy(in->axes, axes, sizeof axes);
        in->columns = fields->filled;
    }
    return true;
}

static bool read_point(const reader *in, const line_fields *fields, double values[3])
{
    for (int axis = 0; axis < 3 && in->axes[axis] < fields->count; axis++) {
        char *text = fields->text[in->axes[axis]], *end = NULL;
        values[axis] = strtod(text, &end);
        if (end == text || *end || !isfinite(values[axis])) {
            start_error(in);
            (void)fprintf(stderr, "'%s' is not a finite number\n", text);
            return false;
        }
    }
    if (fields->filled <= in->columns && in->columns <= fields->count)
        return true;
    start_error(in);
    if (in->columns == 3)
        (void)fprintf(stderr, "expected 3 numbers (x y z), found %d%s\n", fields->filled,
                      fields->filled > 3 ? "; a heading can name the columns x, y and z" : "");
    else
        (void)fprintf(stderr, "the heading has %d columns, and this line %d\n", in->columns,
                      fields->count);
    return false;
}

static bool add_line(point_cloud *cloud, reader *in, char *line)
{
    if (in->line_number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    line_fields fields;
    cut_comment(line);
    split(line, &fields);
    if (fields.filled == 0 || (cloud->count == 0 && read_heading(in, &fields)))
        return true;
    double values[3] = {0};
    if (!read_point(in, &fields, values))
        return false;
    if (cloud->count == in->room) {
        in->room = in->room ? 2 * in->room : FIRST_ROOM;
        if (!reserve(cloud, in->room))
            return false;
    }
    cloud->points[cloud->count++] = (points_point){values[0], values[1], values[2]};
    return true;
}

bool cloud_read(point_cloud *cloud, const char *path)
{
    reader in = {fopen(path, "rb"), path, 0, 0, 3, {0, 1, 2}};
    if (!in.file) {
        (void)fprintf(stderr, "%s: error: %s\n", path, strerror(errno));
        return false;
    }
    char line[LINE_BYTES] = "";
    bool sound = true;
    while (sound && !feof(in.file))
        sound = read_line(&in, line) && add_line(cloud, &in, line);
    (void)fclose(in.file);
    if (sound && cloud->count == 0)
        (void)fprintf(stderr, "%s: error: no points: expected x y z on each line\n", path);
    return sound && cloud->count > 0;
}
