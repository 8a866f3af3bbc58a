"""Stand-ins for the pull requests of GitHub Enterprise Server and GitLab, after their published REST APIs."""

import re

TOKEN, PUSH_ONLY = "tok-may-do-all-77e2", "tok-may-only-push-41c9"
US, STRANGER = 1, 2


class _Host:
    def __init__(self):
        self.requests, self.comments, self.down = [], [], False

    def __call__(self, asked):
        if self.down:
            return 502, b"<h1>Bad gateway</h1>"
        if asked.headers["Authorization"] != f"Bearer {TOKEN}":
            return 403, self.refusal
        if not asked.path.startswith(self.root):
            return self.user() if re.fullmatch(r"/api/v\d/user", asked.path) else (404, {"message": "Not Found"})
        return self.answer(f"{asked.method} {asked.path.removeprefix(self.root)}", asked)

    def user(self):
        return 200, {"id": US}

    def page(self, items, query):
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        return 200, items[(page - 1) * size : page * size]

    def add_comment(self, body, by=US):
        self.comments.append({"id": 900 + len(self.comments), "body": body, **self.written_by(by)})
        return 201, self.comments[-1]

    def edit(self, items, key, route, changes):
        [found] = [one for one in items if one[key] == int(route.rpartition("/")[2])]
        found |= changes
        return 200, found


class GitHub(_Host):
    name, root, text = "github", "/api/v3/repos/team/remote", "body"
    refusal = {"message": "Resource not accessible by personal access token"}

    def user(self):
        return 403, {"message": "Resource not accessible by integration"}

    def written_by(self, by):
        return {"user": {"id": by, "type": "Bot" if by == US else "User"}}

    def answer(self, route, asked):
        query, body = asked.query, asked.body
        if route == "GET /pulls":
            wanted = (query["state"], query["head"], query["base"])
            return self.page([one for one in self.requests if self.ends(one) == wanted], query)
        if route == "POST /pulls":
            if ("open", f"team:{body['head']}", body["base"]) in map(self.ends, self.requests):
                return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists"}]}
            number = len(self.requests) + 7
            ends = {end: {"ref": body[end], "label": f"team:{body[end]}"} for end in ("head", "base")}
            link = f"http://{asked.headers['Host']}/team/remote/pull/{number}"
            self.requests.append(body | ends | {"id": 5000, "number": number, "state": "open", "html_url": link})
            return 201, self.requests[-1]
        if route.startswith("PATCH /pulls/"):
            return self.edit(self.requests, "number", route, body)
        if route.startswith("PATCH /issues/comments/"):
            return self.edit(self.comments, "id", route, body)
        if route == "POST /issues/7/comments":
            return self.add_comment(body["body"])
        assert route == "GET /issues/7/comments"
        return self.page(self.comments, query)

    def ends(self, request):
        return request["state"], request["head"]["label"], request["base"]["ref"]


class GitLab(_Host):
    name, root, text = "gitlab", "/api/v4/projects/team%2Fremote/merge_requests", "description"
    refusal = {"error": "insufficient_scope", "error_description": "The request requires higher privileges."}

    def written_by(self, by):
        return {"author": {"id": by}, "system": False}

    def answer(self, route, asked):
        query, body = asked.query, asked.body
        if route == "GET ":
            return self.page([one for one in self.requests if self.ends(one) == self.ends(query)], query)
        if route == "POST ":
            request = body | {"state": "opened", "source_project_id": 3, "target_project_id": 3}
            if self.ends(request) in map(self.ends, self.requests):
                return 409, {"message": ["Another open merge request already exists for this source branch: !7"]}
            number = len(self.requests) + 7
            link = f"http://{asked.headers['Host']}/team/remote/-/merge_requests/{number}"
            self.requests.append(request | {"id": 5000, "iid": number, "web_url": link})
            return 201, self.requests[-1]
        if route.startswith("PUT /7/notes/"):
            return self.edit(self.comments, "id", route, body)
        if route.startswith("PUT /"):
            return self.edit(self.requests, "iid", route, body)
        if route == "POST /7/notes":
            return self.add_comment(body["body"])
        assert route == "GET /7/notes"
        return self.page(self.comments, query)

    def ends(self, request):
        return request["state"], request["source_branch"], request["target_branch"]
