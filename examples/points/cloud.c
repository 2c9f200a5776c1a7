#include "cloud.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVENTED_POINTS = 4000000, LINE_BYTES = 4096, FIRST_ROOM = 1024 };

static const char blanks[] = " \t\r";

typedef struct reader {
    FILE *file;
    const char *path;
    size_t line_number;
    size_t room; /* the points that the cloud has memory for */
} reader;

typedef struct line_fields {
    double values[3];
    int count, numbers;
    const char *bad; /* the first field that is not a finite number */
    int bad_length;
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

static line_fields split(char *text)
{
    line_fields fields = {0};
    text[strcspn(text, "#")] = '\0';
    char *comment = strstr(text, "//");
    if (comment)
        *comment = '\0';
    for (text += strspn(text, blanks); *text; text += strspn(text, blanks), fields.count++) {
        const size_t length = strcspn(text, ", \t\r");
        char *end = NULL;
        const double value = strtod(text, &end);
        const bool is_number = length > 0 && end == text + length;
        fields.numbers += is_number;
        if (fields.count < 3)
            fields.values[fields.count] = value;
        if (!fields.bad && !(is_number && isfinite(value))) {
            fields.bad = text;
            fields.bad_length = (int)length;
        }
        text += length + strspn(text + length, blanks);
        text += *text == ',';
    }
    return fields;
}

static bool add_line(point_cloud *cloud, reader *in, char *line)
{
    const bool has_byte_order_mark = in->line_number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0;
    const line_fields fields = split(has_byte_order_mark ? line + 3 : line);
    if (fields.count == 0 || (cloud->count == 0 && fields.numbers == 0))
        return true;
    if (fields.bad || fields.count != 3) {
        start_error(in);
        if (fields.bad)
            (void)fprintf(stderr, "'%.*s' is not a finite number\n", fields.bad_length, fields.bad);
        else
            (void)fprintf(stderr, "expected 3 numbers (x y z), found %d\n", fields.count);
        return false;
    }
    if (cloud->count == in->room) {
        in->room = in->room ? 2 * in->room : FIRST_ROOM;
        if (!reserve(cloud, in->room))
            return false;
    }
    cloud->points[cloud->count++] =
        (points_point){fields.values[0], fields.values[1], fields.values[2]};
    return true;
}

bool cloud_read(point_cloud *cloud, const char *path)
{
    reader in = {fopen(path, "rb"), path, 0, 0};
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
